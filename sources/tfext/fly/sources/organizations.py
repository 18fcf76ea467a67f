from collections.abc import Iterator
from typing import Annotated

from tfext import Struct, source
from tfext.fly import Fly

_DOCUMENT = """
query ($after: String) {
  organizations(first: 100, after: $after) {
    totalCount
    pageInfo { hasNextPage endCursor }
    nodes { id slug rawSlug name type }
  }
}
"""


class Organization(Struct):
    slug: str
    raw_slug: Annotated[str, "What others call it, when the slug is personal."]
    id: str
    name: str
    type: str


@source(key="slug")
def fly_organizations() -> Iterator[Organization]:
    """Every Fly.io organization that the token can see."""
    for node in Fly().nodes("Listing organizations", _DOCUMENT, ["organizations"]):
        yield Organization(
            slug=node["slug"], raw_slug=node["rawSlug"], id=node["id"], name=node["name"], type=node["type"]
        )
