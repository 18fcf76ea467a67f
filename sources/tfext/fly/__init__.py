"""For sources that read Fly.io: its REST and GraphQL APIs as whole lists."""

from tfext.exports import on_demand

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tfext.fly.api import Fly
    from tfext.fly.options import AppOptions, OrganizationOptions

__all__ = ["AppOptions", "Fly", "OrganizationOptions"]
_HOMES = {
    "AppOptions": "tfext.fly.options",
    "Fly": "tfext.fly.api",
    "OrganizationOptions": "tfext.fly.options",
}
if not TYPE_CHECKING:
    __getattr__ = on_demand(__name__, _HOMES)
