import datetime
from collections.abc import Iterator

from tfext import Struct, source
from tfext.fly import AppOptions, Fly

_DOCUMENT = """
query ($app: String!, $after: String) {
  app(name: $app) {
    releasesUnprocessed(first: 100, after: $after) {
      totalCount
      pageInfo { hasNextPage endCursor }
      nodes { id version status description imageRef createdAt }
    }
  }
}
"""


class Release(Struct):
    version: int
    id: str
    status: str
    description: str
    image: str | None
    created_at: datetime.datetime


@source(key="version")
def fly_releases(query: AppOptions) -> Iterator[Release]:
    """Every release of a Fly.io app."""
    action = f"Listing the releases of {query.app}"
    for node in Fly().nodes(action, _DOCUMENT, ["app", "releasesUnprocessed"], app=query.app):
        yield Release(
            version=node["version"],
            id=node["id"],
            status=node["status"],
            description=node["description"],
            image=node["imageRef"],
            created_at=datetime.datetime.fromisoformat(node["createdAt"].replace("Z", "+00:00")),
        )
