import datetime
from collections.abc import Iterator

from tfext import Record, source
from tfext.fly.api import Fly
from tfext.fly.options import AppQuery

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


class Release(Record):
    version: int
    id: str
    status: str
    description: str
    image: str | None
    created_at: datetime.datetime


@source(key="version")
def fly_releases(query: AppQuery) -> Iterator[Release]:
    """Every release of a Fly.io app."""
    action = f"Listing the releases of {query.app}"
    for node in Fly().nodes(action, _DOCUMENT, ["app", "releasesUnprocessed"], app=query.app):
        yield Release(
            version=node["version"],
            id=node["id"],
            status=node["status"],
            description=node["description"],
            image=node["imageRef"],
            created_at=node["createdAt"],
        )
