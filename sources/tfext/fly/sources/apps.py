from collections.abc import Iterator
from typing import Annotated

from tfext import Struct, source
from tfext.fly import Fly, OrganizationOptions


class App(Struct):
    name: str
    id: str
    org: str
    hostname: Annotated[str, "NAME.fly.dev"]
    network: str


@source(key="name")
def fly_apps(query: OrganizationOptions) -> Iterator[App]:
    """Every app of a Fly.io organization.

    The token must be for the whole organization. One for single apps is refused, since Fly.io shows it only those.
    """
    fly = Fly()
    fly.require_whole_organization()
    for app in fly.listing(f"Listing the apps of {query.org}", "/apps", "apps", org_slug=query.org):
        name, network = app["name"], app.get("network") or "default"
        yield App(name=name, id=app["id"], org=query.org, hostname=f"{name}.fly.dev", network=str(network))
