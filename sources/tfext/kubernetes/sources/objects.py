import re
from collections.abc import Iterator
from typing import Annotated, Any

import jmespath
from jmespath.exceptions import JMESPathError
from pydantic import Field

from tfext import Record, SourceError, source
from tfext.authoring.models import matching
from tfext.errors import quote
from tfext.kubernetes.options import ClusterQuery

# Deployment tools keep the manifest that they applied in these, secrets and all.
_COPIES = (
    "kubectl.kubernetes.io/last-applied-configuration",
    "kapp.k14s.io/original",
    "objectset.rio.cattle.io/applied",
)


class Options(ClusterQuery):
    api_version: Annotated[str, matching(r"([a-z0-9][a-z0-9.-]*/)?[a-z0-9]+", "VERSION or GROUP/VERSION")] = (
        Field(description="As in a manifest, like v1 or batch/v1.")
    )
    kind: str = Field(description="As in a manifest, like Service.")
    namespace: Annotated[str, matching(r"[a-z0-9-]+", "one namespace's name")] | None = Field(
        None, description="Default: every namespace."
    )
    label_selector: str | None = Field(None, description="As for kubectl, like app=web,tier!=cache.")
    field_selector: str | None = Field(None, description="As for kubectl, like status.phase=Running.")
    fields: dict[str, str] = Field(
        {}, description="More to return: names of your choice, each with JMESPath on the object."
    )
    page_size: int = Field(500, ge=1, description="Objects to ask for at once.")


class Object(Record):
    id: str = Field(description="namespace/name, or the name alone for a cluster-wide kind.")
    name: str
    namespace: str | None
    labels: dict[str, str]
    fields: dict[str, Any] = Field(
        description="What the query's fields picked; null where an object has nothing."
    )


@source(key="id")
def kubernetes_objects(query: Options) -> Iterator[Object]:
    """Every Kubernetes object of one kind, custom resources too. Secrets give only their metadata."""
    # Here, so that `tfext list` and `describe` work without the client library.
    from tfext.kubernetes import listing, server

    is_secret = (query.api_version, query.kind) == ("v1", "Secret")
    chosen = {name: _compile(name, text, is_secret) for name, text in query.fields.items()}
    asked = {
        "labelSelector": query.label_selector,
        "fieldSelector": query.field_selector,
        "limit": str(query.page_size),
    }
    with server.connect(query) as cluster:
        resource = listing.find_resource(cluster, query.api_version, query.kind)
        parameters = {name: value for name, value in asked.items() if value}
        items = listing.list_all(
            cluster, resource, query.namespace, parameters, metadata_only=is_secret or not chosen
        )
    for item in items:
        metadata = item["metadata"]
        visible = {**_without_secrets(item, is_secret), "apiVersion": query.api_version, "kind": query.kind}
        yield Object(
            id="/".join(filter(None, [metadata.get("namespace"), metadata["name"]])),
            name=metadata["name"],
            namespace=metadata.get("namespace"),
            labels=metadata.get("labels") or {},
            fields={name: _search(name, expression, visible) for name, expression in chosen.items()},
        )


def _without_secrets(item: dict[str, Any], is_secret: bool) -> dict[str, Any]:
    metadata = {
        name: value
        for name, value in item["metadata"].items()
        if name not in ("annotations", "managedFields")
    }
    if is_secret:  # any annotation may repeat its data
        return {"metadata": metadata}
    annotations = item["metadata"].get("annotations") or {}
    return {
        **item,
        "metadata": {**metadata, "annotations": {k: v for k, v in annotations.items() if k not in _COPIES}},
    }


def _compile(name: str, text: str, is_secret: bool) -> Any:
    if is_secret and not re.match(r"metadata\b(?!\W*annotations)", text):
        raise SourceError(
            f"The field {quote(name)} reaches beyond a Secret's metadata, or into its annotations.\n"
            "Terraform would store that in state. To select by type, use field_selector."
        )
    try:
        return jmespath.compile(text)
    except JMESPathError:
        raise SourceError(
            f"The field {quote(name)} is not valid JMESPath. Write it like status.loadBalancer.ingress[0].ip,\n"
            'with double quotes around names that hold dots or hyphens: metadata.annotations."example.com/owner".'
        ) from None


def _search(name: str, expression: Any, item: dict[str, Any]) -> Any:
    try:
        return expression.search(item)
    except JMESPathError as error:  # its text can hold the object
        raise SourceError(
            f"The field {quote(name)} fails on {quote(item['metadata']['name'])} with {type(error).__name__}. "
            "Check its functions and their arguments."
        ) from None
