"""What a build saw in a program's folder, besides the files that it packed.

It is a file of the archive, so that archives whose records differ never share a cache entry.
"""

from typing import NamedTuple


class FolderRecord(NamedTuple):
    """Paths start at the folder that holds all of the program."""

    listed: list[str]  # the folders whose every entry is packed, or is in `unpacked`
    unpacked: list[str]  # what was left out; a folder ends in a slash
    searched: list[str]  # the folders on sys.path in which the build looked for modules
    links: dict[str, str]  # the packed files that are links to other packed files


def record_path(number: str) -> str:
    """In the archive and its cache entry, for the program in sources/NUMBER."""
    return f"site-packages/tfext/runtime/program/folder-{number}.json"
