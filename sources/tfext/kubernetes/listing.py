"""Finds a kind on the server, and lists all of it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from tfext.errors import SourceError, quote, suggest
from tfext.kubernetes.server import Refusal, Server
from tfext.listing.paging import follow_pages

R = TypeVar("R")
# A server that cannot send metadata alone, such as an aggregated one, falls back to whole objects.
_METADATA_ONLY = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"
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
    server: Server,
    resource: Resource,
    namespace: str | None,
    parameters: dict[str, str],
    metadata_only: bool,
    pick: Callable[[list[Any]], R],
) -> list[R]:
    """What `pick` takes from each page of one snapshot."""
    accept = _METADATA_ONLY if metadata_only else "application/json"
    if namespace and not resource.namespaced:
        raise SourceError(f"{quote(resource.plural)} are cluster-wide. Leave namespace out.")
    path = "/".join([resource.root, *(["namespaces", namespace] if namespace else []), resource.plural])
    for _ in range(1 + _RESTARTS):
        try:
            return list(map(pick, _pages(server, resource, path, parameters, accept)))
        except Refusal as refusal:
            # The snapshot has expired. Going on from the token in the reply could miss objects.
            if refusal.status != 410:
                raise
    raise SourceError(
        f"The list of {resource.plural} kept expiring before its last page. Raise page_size, or narrow it."
    )


def _pages(
    server: Server, resource: Resource, path: str, parameters: dict[str, str], accept: str
) -> Iterator[list[Any]]:
    def read(token: str) -> tuple[list[Any], str | None]:
        page = server.get(path, parameters | ({"continue": token} if token else {}), accept)
        if not _is_page_of(resource, page):
            raise _foreign(path)
        following = page["metadata"].get("continue") or None
        if not following and page["metadata"].get("remainingItemCount"):
            raise SourceError(f"The reply to {path} was cut short with no token to go on from. Run again.")
        return page["items"] or [], following

    return follow_pages(read, "", f"Listing {path}")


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
