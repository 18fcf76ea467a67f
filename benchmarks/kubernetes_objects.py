"""Time and memory of kubernetes-objects on a large cluster, against a stub with fixed replies."""

import json
from statistics import median

from contenders import tfext_archive
from measuring import new_runner, peak_megabytes, seconds, table
from rigs.http import Reply, serving

COUNT = 100_000
_KINDS = {"resources": [{"kind": "Pod", "name": "pods", "namespaced": True, "verbs": ["list"]}]}


def _pod(number):
    containers = [{"name": "app", "image": "registry.example.com/app:1", "args": ["--flag"] * 20}]
    return {
        "metadata": {"name": f"app-{number}", "namespace": "shop", "labels": {"app": "web", "tier": "front"}},
        "spec": {"containers": containers, "nodeName": f"node-{number % 500}"},
        "status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}] * 4},
    }


def _respond(request):
    if request.path == "/api/v1":
        return Reply(200, json.dumps(_KINDS).encode())
    start = int(request.query.get("continue", 0))
    end = min(COUNT, start + int(request.query["limit"]))
    following = {"continue": str(end)} if end < COUNT else {}
    page = {"kind": "PodList", "metadata": following, "items": list(map(_pod, range(start, end)))}
    return Reply(200, json.dumps(page).encode())


def measure(folder, rounds):
    archive = tfext_archive("", folder / "k8s.pyz", source="kubernetes-objects")
    archive.time_build()
    with serving(_respond) as url, new_runner(url) as runner:
        config = {
            "current-context": "stub",
            "contexts": [{"name": "stub", "context": {"cluster": "stub"}}],
            "clusters": [{"name": "stub", "cluster": {"server": url}}],
        }
        (folder / "kubeconfig").write_text(json.dumps(config))
        runner["KUBECONFIG"] = str(folder / "kubeconfig")
        query = {"api_version": "v1", "kind": "Pod", "fields": '{"node": "spec.nodeName"}'}
        memory = peak_megabytes(archive.command, runner, COUNT, query)
        time = median(seconds(archive.command, runner, COUNT, query) for _ in range(rounds))
    size = f"{archive.file.stat().st_size / 1e6:.2f} MB"
    table(
        ["", "Size", "Time", "Peak memory"],
        [[f"{COUNT:,} pods, one field", size, f"{time:.2f} s", f"{memory:.0f} MB"]],
    )
