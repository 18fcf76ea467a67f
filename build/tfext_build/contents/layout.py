"""Stores what all targets share once, and the rest in one pack for each platform."""

import json

from tfext.runtime.manifest import Platform
from tfext_build.files import File, Tree
from tfext_build.targets import Target

_LARGE = 1_000_000


def lay_out(
    trees: dict[Target, Tree], native: bool, portable: bool, xz: bool
) -> tuple[Tree, dict[str, Platform]]:
    first, *others = trees.values()
    contents = {
        path: file
        for path, file in first.items()
        if not path.endswith(".pyc")
        and all(tree.get(path) == file for tree in others)
        and not (xz and path.endswith(".abi3.so") and len(file.data) > _LARGE)  # far smaller in a pack
    }
    shared = set(contents)
    platforms: dict[str, dict[Target, Tree]] = {}
    for target, tree in trees.items():
        platforms.setdefault("any" if portable else target.platform, {})[target] = tree

    parts: dict[str, Platform] = {}
    for platform, members in platforms.items():
        own = {t.python: {p: f for p, f in tree.items() if p not in shared} for t, tree in members.items()}
        pack, index = _pack(own)
        # The builds of one library for several Pythons are nearly alike, and only xz's window spans them.
        packed_with_xz = xz and native and bool(pack)
        contents[f"targets/{platform}.{'xz' if packed_with_xz else 'bin'}"] = File(pack)
        contents[f"targets/{platform}.json"] = File(index)
        parts[platform] = {
            "glibc": next(iter(members)).glibc if native else None,
            "native": native,
            "xz": packed_with_xz,
            "unpacked_size": max(sum(len(file.data) for file in tree.values()) for tree in members.values()),
        }
    return contents, parts


def _pack(trees: dict[str, Tree]) -> tuple[bytes, bytes]:
    """Each distinct file once, and for each Python a list of [path, start, size, executable]."""
    starts: dict[bytes, int] = {}
    length = 0
    index: dict[str, list[tuple[str, int, int, bool]]] = {python: [] for python in trees}
    for python, tree in trees.items():
        for path, file in sorted(tree.items()):
            if file.data not in starts:
                starts[file.data] = length
                length += len(file.data)
            index[python].append((path, starts[file.data], len(file.data), file.executable))
    return b"".join(starts), json.dumps(index, separators=(",", ":")).encode()
