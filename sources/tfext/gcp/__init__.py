"""For sources that read Google Cloud: shared query fields, the folder tree, and reading many projects at once."""

from tfext.exports import on_demand

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tfext.gcp.fanout import fan_out
    from tfext.gcp.list_method.listing import list_pairs
    from tfext.gcp.list_method.options import ListOptions
    from tfext.gcp.options import GcpOptions, ProjectOptions, TreeOptions
    from tfext.gcp.scope import Scope
    from tfext.gcp.tree import folders_below, projects_below

__all__ = [
    "GcpOptions",
    "ListOptions",
    "ProjectOptions",
    "Scope",
    "TreeOptions",
    "fan_out",
    "folders_below",
    "list_pairs",
    "projects_below",
]
_HOMES = {
    "GcpOptions": "tfext.gcp.options",
    "ListOptions": "tfext.gcp.list_method.options",
    "ProjectOptions": "tfext.gcp.options",
    "Scope": "tfext.gcp.scope",
    "TreeOptions": "tfext.gcp.options",
    "fan_out": "tfext.gcp.fanout",
    "folders_below": "tfext.gcp.tree",
    "list_pairs": "tfext.gcp.list_method.listing",
    "projects_below": "tfext.gcp.tree",
}
if not TYPE_CHECKING:
    __getattr__ = on_demand(__name__, _HOMES)
