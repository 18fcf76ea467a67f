"""For sources that read the runner itself: a program's output, a git checkout or a folder."""

from tfext.exports import on_demand

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tfext.local.command_output import CommandOptions, command_pairs
    from tfext.local.git import Checkout
    from tfext.local.hashing import HashOptions, hash_files

__all__ = ["Checkout", "CommandOptions", "HashOptions", "command_pairs", "hash_files"]
_HOMES = {
    "Checkout": "tfext.local.git",
    "CommandOptions": "tfext.local.command_output",
    "HashOptions": "tfext.local.hashing",
    "command_pairs": "tfext.local.command_output",
    "hash_files": "tfext.local.hashing",
}
if not TYPE_CHECKING:
    __getattr__ = on_demand(__name__, _HOMES)
