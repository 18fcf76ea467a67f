from collections.abc import Iterator

from pydantic import Field

from tfext import Query, Record, source
from tfext.fly.api import Fly
from tfext.fly.options import Name
from tfext.fly.tokens import require_whole_organization


class Options(Query):
    org: Name = Field(description="The organization's slug; personal for your own.")


class App(Record):
    name: str
    id: str
    org: str
    hostname: str = Field(description="NAME.fly.dev")
    network: str


@source(key="name")
def fly_apps(query: Options) -> Iterator[App]:
    """Every app of a Fly.io organization.

    The token must be for the whole organization. One for single apps is refused, since Fly.io shows it only those.
    """
    require_whole_organization()
    for app in Fly().listing(f"Listing the apps of {query.org}", "/apps", "apps", org_slug=query.org):
        name, network = app["name"], app.get("network") or "default"
        yield App(name=name, id=app["id"], org=query.org, hostname=f"{name}.fly.dev", network=str(network))
