"""Credentials from a kubeconfig's exec plugin."""

import base64
import json
import os
import subprocess
from typing import Any

from tfext.errors import SourceError, debugging, quote
from tfext.redaction import keep_secret


def run_plugin(plugin: dict[str, Any], cluster: dict[str, Any]) -> dict[str, str]:
    """A token, a client certificate or both, under the names that a kubeconfig's user has for them."""
    if not all(isinstance(plugin.get(key), str) for key in ("command", "apiVersion")):
        raise SourceError("The kubeconfig's exec plugin needs a command and an apiVersion. Add them.")
    name = f"The kubeconfig's exec plugin {quote(os.path.basename(plugin['command']))}"
    request: dict[str, Any] = {
        "apiVersion": plugin["apiVersion"],
        "kind": "ExecCredential",
        "spec": {"interactive": False},
    }
    if plugin.get("provideClusterInfo"):
        request["spec"]["cluster"] = _cluster_info(cluster)
    variables = {entry.get("name"): entry.get("value", "") for entry in plugin.get("env") or []}
    arguments = plugin.get("args") or []
    if not all(isinstance(text, str) for text in [*arguments, *variables, *variables.values()]):
        # YAML would have turned an account ID like 012345670123 into another number.
        raise SourceError(f"{name} has an argument or a variable that is not text. Put it in quotes.")
    try:
        done = subprocess.run(
            [plugin["command"], *arguments],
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
            return {"token": status["token"].strip()}
        parts = {"client-certificate-data": "clientCertificateData", "client-key-data": "clientKeyData"}
        found = {name: base64.b64encode(status[part].encode()).decode() for name, part in parts.items()}
        return found | ({"token": status["token"].strip()} if status.get("token") else {})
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
