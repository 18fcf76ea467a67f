"""A real kube-apiserver on etcd. It has no controllers, so no pod ever runs."""

import contextlib
import json
import ssl

import httpx2 as httpx
import yaml

from rigs import tools
from rigs.certificates import Authority
from rigs.processes import background, free_port, is_listening, run, succeeds, wait_until

NAME = "api.cluster.internal"  # on its certificate
ADMIN_TOKEN, NOBODY_TOKEN = "an-administrators-token", "a-token-with-no-rights"


class Cluster:
    def __init__(self, folder):
        self.folder, self.port, self.authority = folder, free_port(), Authority(folder)
        self.url, self.etcd_port = f"https://127.0.0.1:{self.port}", free_port()
        self.api = httpx.Client(
            base_url=self.url,
            verify=ssl.create_default_context(cafile=self.authority.file),
            headers={"Authorization": f"Bearer {ADMIN_TOKEN}"},
            timeout=60,
        )

    def create(self, path, name, metadata=None, **body):
        reply = self.api.post(path, json={"metadata": {"name": name, **(metadata or {})}, **body})
        assert reply.status_code == 201, reply.text
        return reply.json()

    def kubeconfig(self, path, user=None, **cluster):
        settings = {"server": self.url, "certificate-authority": str(self.authority.file)}
        settings |= {name.replace("_", "-"): value for name, value in cluster.items()}
        content = {
            "current-context": "test",
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "clusters": [{"name": "test", "cluster": settings}],
            "users": [{"name": "test", "user": {"token": ADMIN_TOKEN} if user is None else user}],
        }
        path.write_text(yaml.safe_dump(content))
        return path

    def expire_continue_tokens(self):
        etcdctl = [tools.conda("kubernetes") / "bin/etcdctl", f"--endpoints=127.0.0.1:{self.etcd_port}"]
        written = json.loads(succeeds(run(*etcdctl, "put", "tick", "tock", "-w", "json")).stdout)
        succeeds(run(*etcdctl, "compact", written["header"]["revision"]))

    def is_ready(self):
        return is_listening(self.port) and all(
            self.api.get(path).is_success for path in ("/readyz", "/api/v1/namespaces/default")
        )


@contextlib.contextmanager
def local_cluster(folder):
    programs, cluster = tools.conda("kubernetes") / "bin", Cluster(folder)
    certificate, key = cluster.authority.issue("apiserver", ["127.0.0.1", NAME])
    (folder / "tokens").write_text(f"{ADMIN_TOKEN},admin,1,system:masters\n{NOBODY_TOKEN},nobody,2\n")
    etcd_url, peer_url = f"http://127.0.0.1:{cluster.etcd_port}", f"http://127.0.0.1:{free_port()}"
    etcd = {
        "data-dir": folder / "etcd",
        "listen-client-urls": etcd_url,
        "advertise-client-urls": etcd_url,
        "listen-peer-urls": peer_url,
        "initial-advertise-peer-urls": peer_url,
        "initial-cluster": f"default={peer_url}",
        "unsafe-no-fsync": "true",
    }
    apiserver = {
        "etcd-servers": etcd_url,
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "secure-port": cluster.port,
        "endpoint-reconciler-type": "none",
        "tls-cert-file": certificate,
        "tls-private-key-file": key,
        "client-ca-file": cluster.authority.file,
        "token-auth-file": folder / "tokens",
        "authorization-mode": "RBAC",
        "service-account-key-file": key,
        "service-account-signing-key-file": key,
        "service-account-issuer": f"https://{NAME}",
        "service-cluster-ip-range": "10.96.0.0/24",
        "watch-cache": "false",  # so that compacting etcd expires continue tokens at once
    }
    with contextlib.ExitStack() as stack:
        for program, flags in (("etcd", etcd), ("kube-apiserver", apiserver)):
            process = stack.enter_context(
                background(programs / program, *(f"--{name}={value}" for name, value in flags.items()))
            )
            stack.callback(process.kill)  # a graceful stop takes seconds
        stack.enter_context(cluster.api)
        wait_until(cluster.is_ready, "kube-apiserver", 120)
        yield cluster
