"""Write a typed function, and Terraform's `data "external"` can read it."""

from tfext.errors import SourceError
from tfext.exports import on_demand

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tfext.authoring.definition import source
    from tfext.authoring.markers import NotEmpty
    from tfext.authoring.models import Query, Record
    from tfext.authoring.struct import Struct
    from tfext.listing.picking import Picking
    from tfext.ssh.forward import ssh_forward

__all__ = ["NotEmpty", "Picking", "Query", "Record", "SourceError", "Struct", "source", "ssh_forward"]
_HOMES = {
    "NotEmpty": "tfext.authoring.markers",
    "Picking": "tfext.listing.picking",
    "Query": "tfext.authoring.models",
    "Record": "tfext.authoring.models",
    "Struct": "tfext.authoring.struct",
    "source": "tfext.authoring.definition",
    "ssh_forward": "tfext.ssh.forward",
}
if not TYPE_CHECKING:
    __getattr__ = on_demand(__name__, _HOMES)
