"""Write a typed function, and Terraform's `data "external"` can read it."""

from tfext.errors import SourceError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tfext.definition import source
    from tfext.forward import ssh_forward
    from tfext.models import Query, Record

__all__ = ["Query", "Record", "SourceError", "source", "ssh_forward"]

_HOMES = {
    "Query": "tfext.models",
    "Record": "tfext.models",
    "source": "tfext.definition",
    "ssh_forward": "tfext.forward",
}


def __getattr__(name: str) -> object:
    # On demand, because the supervisor and plain scripts run without pydantic.
    if name not in _HOMES:
        raise AttributeError(f"module 'tfext' has no attribute {name!r}")
    return getattr(__import__(_HOMES[name], fromlist=[name]), name)
