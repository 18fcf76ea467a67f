"""Finds a kind on the server, and lists all of it."""

from dataclasses import dataclass
from typing import Any

from tfext.errors import SourceError, quote, suggest
from tfext.kubernetes.server import Refusal, Server

_METADATA_ONLY = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"
_RESTARTS = 3


@dataclass(frozen=True)
class Resource:
    root: str
    plural: str
    namespaced: bool
    kind: str
    other_kinds: frozenset[str]  # of the same API


def find_resource(server: Server, api_version: str, kind: str) -> Resource:
    root = f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"
    try:
        resources = server.get(root).get("resources")
    except Refusal as refusal:
        if refusal.status != 404:
            raise
        versions = [
            version["groupVersion"]
            for group in server.get("/apis")["groups"]
            for version in group["versions"]
        ]
        raise SourceError(
            f'Query field "api_version" names no API of this cluster. {suggest(api_version, ["v1", *versions])}\n'
            "For a custom resource, its definition must be installed first."
        ) from None
    if not isinstance(resources, list):
        raise _foreign(root)
    listable = {r["kind"]: r for r in resources if "/" not in r["name"] and "list" in r["verbs"]}
    if kind not in listable:
        raise SourceError(
            f'Query field "kind" names nothing that {api_version} can list. {suggest(kind, listable)}'
        )
    return Resource(
        root, listable[kind]["name"], listable[kind]["namespaced"], kind, frozenset(listable) - {kind}
    )


def list_all(
    server: Server, resource: Resource, namespace: str | None, parameters: dict[str, str], metadata_only: bool
) -> list[Any]:
    if namespace and not resource.namespaced:
        raise SourceError(f"{quote(resource.plural)} are cluster-wide. Leave namespace out.")
    path = "/".join([resource.root, *(["namespaces", namespace] if namespace else []), resource.plural])
    for _ in range(1 + _RESTARTS):
        try:
            return _pages(
                server, resource, path, parameters, _METADATA_ONLY if metadata_only else "application/json"
            )
        except Refusal as refusal:
            # The snapshot has expired. Going on from the token in the reply could miss objects.
            if refusal.status != 410:
                raise
    raise SourceError(
        f"The list of {resource.plural} kept expiring before its last page. Raise page_size, or narrow it."
    )


def _pages(
    server: Server, resource: Resource, path: str, parameters: dict[str, str], accept: str
) -> list[Any]:
    found: list[Any] = []
    seen = set()
    while True:
        page = server.get(path, parameters, accept)
        if not _is_page_of(resource, page):
            raise _foreign(path)
        found += page["items"] or []
        if not (token := page["metadata"].get("continue")):
            if page["metadata"].get("remainingItemCount"):
                raise SourceError(
                    f"The reply to {path} was cut short with no token to go on from. Run again."
                )
            return found
        if token in seen:
            raise SourceError(
                f"The server repeated a continue token for {path}, so the list cannot be completed. Run again."
            )
        seen.add(token)
        parameters = {**parameters, "continue": token}


def _is_page_of(resource: Resource, page: dict[str, Any]) -> bool:
    match page:
        case {"kind": str(kind), "metadata": dict(), "items": list() | None as items}:
            # A custom resource's definition may give its lists any name.
            is_renamed = resource.root == f"/apis/{page.get('apiVersion')}"
            is_renamed &= kind.removesuffix("List") not in {"", *resource.other_kinds}
            return (kind in (f"{resource.kind}List", "PartialObjectMetadataList") or is_renamed) and all(
                isinstance(item, dict) and isinstance(item.get("metadata"), dict) for item in items or []
            )
    return False


def _foreign(path: str) -> SourceError:
    return SourceError(f"The reply to {path} held no list. Check the server's address, and any proxy.")
