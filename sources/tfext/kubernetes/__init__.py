"""For sources that read Kubernetes: finding the cluster as kubectl does, and listing any kind."""

from tfext.exports import on_demand

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tfext.kubernetes.objects import list_objects
    from tfext.kubernetes.options import ObjectOptions

__all__ = ["ObjectOptions", "list_objects"]
_HOMES = {"ObjectOptions": "tfext.kubernetes.options", "list_objects": "tfext.kubernetes.objects"}
if not TYPE_CHECKING:
    __getattr__ = on_demand(__name__, _HOMES)
