"""Chooses the cluster and the user as kubectl would."""

import json
import os
import re
from typing import Any, NamedTuple

from tfext.errors import SourceError, quote, suggest
from tfext.kubernetes.options import ClusterOptions
from tfext.protocol.wire import decode_text
from tfext.redaction import keep_secret

_PATHS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")
_TEXTS = ("server", "tls-server-name", "proxy-url", "token", *_PATHS, *(f"{name}-data" for name in _PATHS))
_TYPES = {**dict.fromkeys(_TEXTS, str), "insecure-skip-tls-verify": bool, "exec": dict}
_SECTIONS = ("context", "cluster", "user")
_SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"


class Context(NamedTuple):
    """Both as a kubeconfig writes them, with absolute paths."""

    cluster: dict[str, Any]
    user: dict[str, Any]


def choose_context(query: ClusterOptions) -> Context:
    paths = _files(query)
    if not paths:
        return _in_cluster(query)
    entries, current = _merge(paths)
    name = query.context or current
    if name not in entries["context"]:
        problem = "has no such context" if name else "has no current context"
        raise SourceError(
            f'The kubeconfig {problem}. Set the query field "context". {suggest(name or "", entries["context"])}'
        )
    context = entries["context"][name]
    if context.get("cluster") not in entries["cluster"]:
        raise SourceError(f"The context {quote(name)} names a cluster that the kubeconfig lacks. Add it.")
    # Like kubectl, it goes on without credentials if the user is missing.
    cluster, user = entries["cluster"][context["cluster"]], entries["user"].get(context.get("user", ""), {})
    keep_secret(*(str(user[key]) for key in ("token", "password", "client-key-data") if key in user))
    if not str(cluster.get("server")).startswith(("https://", "http://")):
        raise SourceError(
            f"The cluster of the context {quote(name)} has no server URL. Add it to the kubeconfig."
        )
    if unsupported := user.keys() & {"auth-provider", "as", "as-groups", "password"}:
        raise SourceError(
            f"The user of the context {quote(name)} has {min(unsupported)}, which tfext does not support.\n"
            "Use a token, a client certificate or an exec plugin."
        )
    for key, value in (cluster | user).items():
        if not isinstance(value, _TYPES.get(key, object)):
            raise SourceError(
                f"The kubeconfig's {key} for the context {quote(name)} has the wrong type. Correct it."
            )
    return Context(cluster, user)


def _files(query: ClusterOptions) -> list[str]:
    if query.kubeconfig:
        if not os.path.isfile(path := os.path.expanduser(query.kubeconfig)):
            raise SourceError(
                'Query field "kubeconfig" names no file on this runner. A relative path starts at the root module.'
            )
        return [path]
    listed = os.environ.get("KUBECONFIG")
    paths = [
        p
        for p in map(os.path.expanduser, (listed or "~/.kube/config").split(os.pathsep))
        if os.path.isfile(p)
    ]
    if listed and not paths:  # falling back could list another cluster
        raise SourceError("KUBECONFIG names no file on this runner. Correct it, or unset it.")
    return paths


def _in_cluster(query: ClusterOptions) -> Context:
    host, port = os.environ.get("KUBERNETES_SERVICE_HOST"), os.environ.get("KUBERNETES_SERVICE_PORT", "443")
    if query.context or not host or not os.path.exists(f"{_SERVICE_ACCOUNT}/token"):
        raise SourceError(
            "No kubeconfig or service account was found. An external program does not see the provider block.\n"
            "Put kubeconfig in the query, or set KUBECONFIG."
        )
    server = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
    cluster = {"server": server, "certificate-authority": f"{_SERVICE_ACCOUNT}/ca.crt"}
    return Context(cluster, {"tokenFile": f"{_SERVICE_ACCOUNT}/token"})


def _merge(paths: list[str]) -> tuple[dict[str, dict[str, Any]], str | None]:
    """The entries of each section by name, and the current context. The first file to set one wins."""
    import yaml  # here, so that `tfext list` and `describe` work without it

    entries: dict[str, dict[str, Any]] = {section: {} for section in _SECTIONS}
    current = None
    for path in paths:
        try:
            with open(path, "rb") as file:
                text = decode_text(file.read())
            # JSON may hold tabs, which PyYAML refuses. kubectl reads only the first of several documents.
            is_json = re.match(r'\s*\{\s*"', text)
            content = (json.loads(text) if is_json else next(yaml.safe_load_all(text), None)) or {}
            current = current or content.get("current-context")
            for section in _SECTIONS:
                listed = content.get(f"{section}s") or []
                if len({str(entry["name"]) for entry in listed}) < len(listed):
                    raise SourceError(f"{path} has two {section}s of the same name. Remove one.")
                for entry in listed:
                    settings = _anchored(entry.get(section) or {}, os.path.dirname(os.path.abspath(path)))
                    entries[section].setdefault(str(entry["name"]), settings)
        except (yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError) as error:
            # YAML's own message quotes the line, which may hold a token.
            line = f" (line {mark.line + 1})" if (mark := getattr(error, "problem_mark", None)) else ""
            raise SourceError(
                f"{path} is not a valid kubeconfig{line}. Check it with `kubectl config view`."
            ) from None
    return entries, current and str(current)


def _anchored(settings: dict[str, Any], folder: str) -> dict[str, Any]:
    """Paths are relative to the file that holds them."""
    settings = {name: value for name, value in settings.items() if value not in (None, "")}
    settings |= {name: os.path.join(folder, settings[name]) for name in _PATHS if name in settings}
    for name in ("cluster", "user"):  # YAML reads a name like 123 as a number
        settings |= {name: str(settings[name])} if name in settings else {}
    if os.path.dirname(settings.get("exec", {}).get("command", "")):
        settings["exec"] = {**settings["exec"], "command": os.path.join(folder, settings["exec"]["command"])}
    return settings
