"""Credentials from a kubeconfig's exec plugin. lightkube knows only the beta protocol, and only tokens."""

import base64
import json
import os
import subprocess
from typing import Any

from lightkube.config.models import User

from tfext.errors import SourceError, debugging, quote
from tfext.redaction import keep_secret


def run_plugin(plugin: dict[str, Any], cluster: dict[str, Any]) -> User:
    name = f"The kubeconfig's exec plugin {quote(os.path.basename(plugin['command']))}"
    request: dict[str, Any] = {
        "apiVersion": plugin["apiVersion"],
        "kind": "ExecCredential",
        "spec": {"interactive": False},
    }
    if plugin.get("provideClusterInfo"):
        request["spec"]["cluster"] = _cluster_info(cluster)
    variables = {entry["name"]: entry["value"] for entry in plugin.get("env") or []}
    try:
        done = subprocess.run(
            [plugin["command"], *(plugin.get("args") or [])],
            env={**os.environ, **variables, "KUBERNETES_EXEC_INFO": json.dumps(request)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=None if debugging() else subprocess.DEVNULL,  # nothing says that it holds no secret
            check=False,
        )
    except OSError as error:
        raise SourceError(
            f"{name} cannot start: {error.strerror}.\n{plugin.get('installHint') or 'Install it on this runner.'}"
        ) from None
    if done.returncode:
        raise SourceError(
            f"{name} exited with status {done.returncode}. Log in again, or run it by hand to see why."
        )
    try:
        status = json.loads(done.stdout)["status"]
        keep_secret(status.get("token"), status.get("clientKeyData"))
        if "clientKeyData" not in status:
            return User(token=status["token"])
        certificate, key = (
            base64.b64encode(status[part].encode()).decode()
            for part in ("clientCertificateData", "clientKeyData")
        )
        return User(token=status.get("token"), client_cert_data=certificate, client_key_data=key)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise SourceError(
            f"{name} printed no ExecCredential with a token or a certificate. Run it by hand."
        ) from None


def _cluster_info(cluster: dict[str, Any]) -> dict[str, Any]:
    info = {
        name: value for name, value in cluster.items() if name not in ("extensions", "certificate-authority")
    }
    if "certificate-authority" in cluster:
        with open(cluster["certificate-authority"], "rb") as file:
            info["certificate-authority-data"] = base64.b64encode(file.read()).decode()
    for extension in cluster.get("extensions", []):
        if extension["name"] == "client.authentication.k8s.io/exec":
            info["config"] = extension["extension"]
    return info
