"""Write a typed function, and Terraform's `data "external"` can read it."""

from tfext.errors import SourceError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tfext.authoring.definition import source
    from tfext.authoring.models import Query, Record
    from tfext.ssh.forward import ssh_forward

__all__ = ["Query", "Record", "SourceError", "source", "ssh_forward"]

_HOMES = {
    "Query": "tfext.authoring.models",
    "Record": "tfext.authoring.models",
    "source": "tfext.authoring.definition",
    "ssh_forward": "tfext.ssh.forward",
}


def __getattr__(name: str) -> object:
    # On demand, because the supervisor and plain scripts run without pydantic.
    if name not in _HOMES:
        raise AttributeError(f"module 'tfext' has no attribute {name!r}")
    return getattr(__import__(_HOMES[name], fromlist=[name]), name)
