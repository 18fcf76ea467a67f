"""Requests to a cluster's API server, directly or through a bastion."""

import contextlib
import itertools
import re
import ssl
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import httpx2 as httpx
import msgspec
from lightkube import SingleConfig
from lightkube.config.client_adapter import ConnectionParams

from tfext.errors import SourceError, debug, excerpt
from tfext.http.proxies import checked_proxy
from tfext.kubernetes.exec_plugin import run_plugin
from tfext.kubernetes.kubeconfig import Choice, choose_context
from tfext.kubernetes.options import ClusterQuery
from tfext.listing.retries import TRANSIENT_ATTEMPTS, socket_timeout, wait_to_retry
from tfext.redaction import keep_secret

_FIXES = {
    400: "Check label_selector and field_selector.",
    401: "The server does not accept the credentials. Renew them, and check the context.",
    403: "Grant the list verb on this resource, or name a namespace where it is granted.",
    429: "It was retried until the deadline. Raise timeout_seconds.",
}


class Refusal(SourceError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Server:
    def __init__(self, client: httpx.Client, name: str, tls_name: str) -> None:
        self._client, self._name, self._tls_name = client, name, tls_name

    def get(
        self, path: str, parameters: dict[str, str] | None = None, accept: str = "application/json"
    ) -> dict[str, Any]:
        failures = 0
        for attempt in itertools.count(1):
            try:
                reply = self._client.get(
                    path,
                    params=parameters,
                    headers={"Accept": accept, "Host": self._name},
                    extensions={"sni_hostname": self._tls_name},
                )
            except httpx.RequestError as error:
                failures += 1
                if "CERTIFICATE" in str(error):
                    fix = "Check certificate-authority and tls-server-name in the kubeconfig."
                elif failures < TRANSIENT_ATTEMPTS and wait_to_retry(attempt):
                    continue
                else:
                    fix = (
                        "Check this runner's network and proxy settings. For a private cluster, set bastion."
                    )
                raise SourceError(
                    f"Cannot reach {self._name}: {error or type(error).__name__}\n{fix}"
                ) from None
            debug(f"GET {path}: {reply.status_code}")
            failures += reply.status_code >= 500
            is_busy = reply.status_code == 429 or (reply.status_code >= 500 and failures < TRANSIENT_ATTEMPTS)
            if not (is_busy and wait_to_retry(attempt, reply.headers.get("Retry-After"))):
                break
        body = None
        with contextlib.suppress(ValueError):
            body = reply.json()
        if reply.status_code == 200 and isinstance(body, dict):
            return body
        said = excerpt(body.get("message"), 400) if isinstance(body, dict) else "no JSON"
        fix = _FIXES.get(reply.status_code, "Check the server's address and its health, and any proxy.")
        raise Refusal(
            reply.status_code, f"{self._name} answered {path} with {reply.status_code}: {said}\n{fix}"
        )


@contextlib.contextmanager
def connect(query: ClusterQuery) -> Iterator[Server]:
    choice = choose_context(query)
    try:
        real = httpx.URL(choice.config.cluster.server)
    except httpx.InvalidURL:
        raise SourceError("The cluster's server is not a valid URL. Correct it in the kubeconfig.") from None
    settings = ConnectionParams(httpx.Timeout(socket_timeout(), connect=min(10, socket_timeout())))
    try:
        options = settings.httpx_params(_with_credentials(choice))
    except (OSError, ValueError) as error:
        problem = (
            "they are not valid PEM, or do not match"
            if isinstance(error, ssl.SSLError | ValueError)
            else error
        )
        raise SourceError(
            f"Cannot load the kubeconfig's certificates or token: {problem}. Check its files and data."
        ) from None
    # Python 3.13 began to reject what kubectl accepts, such as the certificates of older EKS clusters.
    options["verify"].verify_flags &= ~ssl.VERIFY_X509_STRICT
    options |= {"trust_env": False, "proxy": None if query.bastion else _proxy(choice, real)}
    with contextlib.ExitStack() as stack:
        if query.bastion:
            from tfext.ssh.forward import ssh_forward

            host = f"[{real.host}]" if ":" in real.host else real.raw_host.decode()
            target = f"{host}:{real.port or (443 if real.scheme == 'https' else 80)}"
            port = stack.enter_context(ssh_forward(query.bastion, target, ssh_config=query.ssh_config))
            options["base_url"] = real.copy_with(host="127.0.0.1", port=port)
        client = stack.enter_context(httpx.Client(**options))
        yield Server(
            client, real.netloc.decode(), choice.cluster.get("tls-server-name") or real.raw_host.decode()
        )


def _proxy(choice: Choice, server: httpx.URL) -> str | None:
    """As kubectl chooses it, so ALL_PROXY does not count."""
    usual = (
        None
        if urllib.request.proxy_bypass(server.netloc.decode())
        else urllib.request.getproxies().get(server.scheme)
    )
    proxy: str | None = choice.cluster.get("proxy-url") or usual
    origin = "The cluster's proxy-url" if "proxy-url" in choice.cluster else f"{server.scheme.upper()}_PROXY"
    proxy = proxy and checked_proxy(proxy, origin)
    if proxy and not proxy.startswith(("http://", "https://")):
        raise SourceError(
            "The proxy for this cluster is not an HTTP proxy. For SOCKS over SSH, set bastion instead."
        )
    return proxy


def _with_credentials(choice: Choice) -> SingleConfig:
    user = choice.config.user
    assert user
    if user.token_file:
        user = msgspec.structs.replace(user, token=Path(user.token_file).read_text(), token_file=None)
    elif user.exec and not user.token:
        user = run_plugin(choice.user["exec"], choice.cluster)
    if user.token:
        user = msgspec.structs.replace(user, token=user.token.strip())
        keep_secret(user.token)
        if not re.fullmatch(r"[!-~]+", user.token or ""):  # httpx would quote it in its error
            raise SourceError("The Kubernetes token holds spaces or line breaks. Copy it again.")
    return choice.config._replace(user=user)
