"""Lists the objects that a query names, and picks their fields without exposing a Secret."""

import marshal
import re
import zlib
from collections.abc import Iterator
from typing import Any

from tfext.errors import SourceError, quote
from tfext.kubernetes.listing import find_resource, list_all
from tfext.kubernetes.options import ObjectOptions
from tfext.kubernetes.server import connect
from tfext.listing.expressions import Expression

# Deployment tools keep the manifest that they applied in these, secrets and all.
_COPIES = (
    "kubectl.kubernetes.io/last-applied-configuration",
    "kapp.k14s.io/original",
    "objectset.rio.cattle.io/applied",
)


def list_objects(query: ObjectOptions) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """The metadata of each object, and what the query's `fields` picked from it."""
    is_secret = (query.api_version, query.kind) == ("v1", "Secret")
    chosen = {name: _compile(name, text, is_secret) for name, text in query.fields.items()}
    asked = {
        "labelSelector": query.label_selector,
        "fieldSelector": query.field_selector,
        "limit": query.page_size,
    }
    parameters = {name: str(value) for name, value in asked.items() if value}

    def pick(item: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        metadata = _without_copies(item["metadata"], is_secret)
        if not chosen:
            return metadata, {}
        own = {"metadata": metadata, "apiVersion": query.api_version, "kind": query.kind}
        visible = own if is_secret else item | own  # an old server or a proxy may send a Secret whole
        return metadata, {name: expression.search(visible) for name, expression in chosen.items()}

    def pick_page(items: list[dict[str, Any]]) -> bytes:
        # Nothing can be yielded while the list may still start over. Packed, a large one takes little memory.
        return zlib.compress(marshal.dumps(list(map(pick, items))), 1)

    with connect(query) as server:
        resource = find_resource(server, query.api_version, query.kind)
        pages = list_all(server, resource, query.namespace, parameters, is_secret or not chosen, pick_page)
    for page in pages:
        yield from marshal.loads(zlib.decompress(page))


def _without_copies(metadata: dict[str, Any], is_secret: bool) -> dict[str, Any]:
    kept = {name: value for name, value in metadata.items() if name not in ("annotations", "managedFields")}
    if not is_secret:  # any annotation of a Secret may repeat its data
        annotations = metadata.get("annotations") or {}
        kept["annotations"] = {name: text for name, text in annotations.items() if name not in _COPIES}
    return kept


def _compile(name: str, text: str, is_secret: bool) -> Expression:
    if is_secret and not re.match(r"metadata\b(?!\W*annotations)", text):
        raise SourceError(
            f"The field {quote(name)} reaches beyond a Secret's metadata, or into its annotations.\n"
            "Terraform would store that in state. To select by type, use field_selector."
        )
    return Expression(f"The field {quote(name)}", text)
