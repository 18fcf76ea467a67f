"""Files in memory, and writing them so that nothing is ever half there."""

import contextlib
import hashlib
import os
import secrets
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple


class File(NamedTuple):
    data: bytes
    executable: bool = False


Tree = dict[str, File]  # by path, with forward slashes


def read_tree(folder: Path, wanted: Callable[[str], bool] = lambda _: True) -> Tree:
    tree = {}
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name != "__pycache__"]
        prefix = "" if parent == str(folder) else Path(parent).relative_to(folder).as_posix() + "/"
        for name in names:
            if wanted(prefix + name):
                path = Path(parent, name)
                tree[prefix + name] = File(path.read_bytes(), bool(path.stat().st_mode & 0o100))
    return dict(sorted(tree.items()))


def own_code(path: Path) -> File:
    """One of tfext's own files, the same however it was checked out and installed."""
    return File(path.read_bytes().replace(b"\r\n", b"\n"))


def under(prefix: str, tree: Tree) -> Tree:
    return {prefix + path: file for path, file in tree.items()}


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def digest(tree: Tree) -> str:
    listing = "".join(
        f"{sha256(file.data)} {file.executable} {path}\n" for path, file in sorted(tree.items())
    )
    return sha256(listing.encode())


def fingerprint(tree: Tree) -> str:
    """Stands for what the files say, whatever their line endings."""
    texts = {path: File(file.data.replace(b"\r\n", b"\n")) for path, file in tree.items()}
    return digest(texts)[:16]


def write_atomically(path: Path, data: bytes, mode: int = 0o666) -> None:
    path = Path(os.path.realpath(path))  # through a link, not over it
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")
    try:
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
        with open(os.open(partial, flags, mode), "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def build_cache() -> Path:
    if chosen := os.environ.get("TFEXT_BUILD_CACHE"):
        return Path(chosen).absolute()
    base = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA")
    return Path(base or Path.home() / ".cache") / "tfext-build"


def cached_bytes(name: str, make: Callable[[], bytes]) -> bytes:
    path = build_cache() / name
    with contextlib.suppress(FileNotFoundError):
        stored = path.read_bytes()
        if stored[:64] == sha256(stored[64:]).encode():
            return stored[64:]
    data = make()
    write_atomically(path, sha256(data).encode() + data)
    return data


def fill_atomically(folder: Path, fill: Callable[[Path], None]) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".partial-") as scratch:
        fill(Path(scratch, "new"))
        try:
            Path(scratch, "new").rename(folder)
        except OSError:
            if not folder.is_dir():  # otherwise another build got there first
                raise
