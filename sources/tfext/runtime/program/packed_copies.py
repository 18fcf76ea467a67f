"""A program's files in the cache: those that the build packed, and those that runs have added."""

import contextlib
import json
import os
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tfext.runtime.program.folder_record import FolderRecord, record_path

if TYPE_CHECKING:
    from tfext.runtime.program.location import Program

_INDEX = ".tfext-index"  # the launcher's list of what it unpacked


class PackedCopies:
    def __init__(self, program: "Program") -> None:
        self._program = program
        top = os.path.relpath(program.packed, program.entry).partition(os.sep)[0]
        self._top = os.path.join(program.entry, top)
        self._leftovers: dict[str, int] = {}  # with the time of each one's last change
        self._lock = -1
        with open(os.path.join(program.entry, record_path(os.path.basename(program.packed))), "rb") as file:
            self.record = FolderRecord(**json.load(file))
        prefix = f"{top}/".encode()
        with open(os.path.join(program.entry, _INDEX), "rb") as index:
            names = [line.partition(b" ")[2] for line in index.read().split(b"\n") if prefix in line]
        self.files = {
            os.path.normpath(os.path.join(program.entry, os.fsdecode(name)))
            for name in names
            if name.startswith(prefix)
        }

    def path_of(self, name: str) -> str:
        return os.path.normpath(os.path.join(self._program.packed, os.fsdecode(name.encode())))

    def add_folders_and_links(self) -> None:
        """An archive stores only files."""
        for name in self.record.listed:
            if not os.path.isdir(path := self.path_of(name)):
                os.makedirs(path, 0o700, exist_ok=True)
        for name, target in self.record.links.items():
            if not os.path.islink(path := self.path_of(name)):
                partial = os.path.join(self._program.entry, f"{os.urandom(4).hex()}.partial")
                with contextlib.suppress(OSError):  # where there are no links, the copy must do
                    os.symlink(os.path.relpath(self.path_of(target), os.path.dirname(path)), partial)
                    os.replace(partial, path)

    def find_leftovers(self) -> None:
        """Notes what earlier runs added."""
        if sys.platform == "win32":
            return
        self._lock = os.open(self._top, os.O_RDONLY)  # held until the process ends
        with self._turn() as is_alone:
            listed = set(map(self.path_of, self.record.listed))
            for parent, folders, names in os.walk(self._top) if is_alone else ():
                folders[:] = [name for name in folders if name != "__pycache__"]
                paths = {os.path.join(parent, name) for name in names if not name.endswith(".pyc")}
                for path in (paths - self.files) | ({parent} - listed):
                    self._leftovers[path] = os.lstat(path).st_ctime_ns

    def remove_leftovers(self, path: str, within: bool = False) -> None:
        """Only those that the run is about to see, since Terraform may yet use a file that an earlier run made."""
        if within:
            seen = sorted((p for p in list(self._leftovers) if p.startswith(path + os.sep)), reverse=True)
        else:
            seen = [path] if path in self._leftovers and not os.path.isdir(path) else []
        if not seen:
            return
        with self._turn() as is_alone:
            for leftover in seen:
                changed = self._leftovers.pop(leftover, None)
                with contextlib.suppress(OSError):  # as for a folder that holds packed files
                    if is_alone and os.path.isdir(leftover):
                        os.rmdir(leftover)
                    elif is_alone and os.lstat(leftover).st_ctime_ns == changed:
                        os.remove(leftover)

    def keep(self, path: str) -> None:
        """This run has made it its own."""
        self._leftovers.pop(path, None)

    @contextlib.contextmanager
    def _turn(self) -> Iterator[bool]:
        """Whether no other run is under way, which could be using what it finds. None starts during the block."""
        import fcntl

        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_alone = True
        except OSError:
            is_alone = False
        try:
            yield is_alone
        finally:
            with contextlib.suppress(OSError):
                fcntl.flock(self._lock, fcntl.LOCK_SH)
