"""What a program with only its packed copies may do in its own folder. Every path here is absolute."""

import os
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from tfext.errors import quote
from tfext.runtime.failures.unread_failures import fail_even_if_caught
from tfext.runtime.program.packed_copies import PackedCopies
from tfext.runtime.program.private_files import is_private

if TYPE_CHECKING:
    from tfext.runtime.program.location import Program


class Rules:
    def __init__(self, program: "Program", copies: PackedCopies) -> None:
        self._program, self._copies = program, copies
        self._patterns = [pattern.split("/") for pattern in program.folder["whole"]]
        self._listed = set(map(copies.path_of, copies.record.listed))
        self._searched = set(map(copies.path_of, copies.record.searched))
        self._written: set[str] = set()
        self._temporary: tuple[str, ...] = ()
        # Whether each is a folder.
        self.unpacked = {copies.path_of(name): name.endswith("/") for name in copies.record.unpacked}

    def read(self, path: str) -> None:
        self._copies.remove_leftovers(path)
        if os.path.lexists(path) or path in self._written or path.startswith(self._temporary):
            return
        if self._is_unpacked(path) or (not self._is_whole(path) and self._may_be_in_original(path)):
            self._refuse("looks for", path)

    def list_folder(self, path: str) -> None:
        """For a listing that cannot show the names of files that were not packed."""
        if self.names_to_add(path):
            self._refuse("lists", path)

    def names_to_add(self, path: str) -> list[str]:
        """What makes a listing of the folder whole."""
        self._copies.remove_leftovers(path, within=True)
        if not os.path.isdir(path):
            self.read(path)
            return []
        if not self._is_listed(path):
            self._refuse("lists", path)
        inside = (p for p in self.unpacked if os.path.dirname(p) == path and not os.path.lexists(p))
        return [os.path.basename(p) for p in inside]

    def glob(self, pattern: str, sees_hidden: bool = True) -> None:
        import glob

        packed, original = self._program.packed, self._program.original
        relative = os.path.relpath(pattern, packed)
        if not glob.has_magic(relative):
            return self.read(pattern)
        parts = relative.split(os.sep)
        for name in glob.glob(relative, root_dir=packed, recursive=True):
            self._copies.remove_leftovers(os.path.normpath(os.path.join(packed, name)))
        for path, is_folder in self.unpacked.items():
            if _reaches(parts, self._parts(path), is_folder, sees_hidden):
                self.read(path)
        if self._is_whole(pattern):  # as in "data/*.json", where the wildcard lies within what was packed
            return None
        if original:
            for name in glob.iglob(relative, root_dir=original, recursive=True):
                self.read(os.path.normpath(os.path.join(packed, name)))
            return None
        for number, part in enumerate(parts):  # it must have seen all of each folder that it chooses from
            above = os.path.join(os.curdir, *parts[: number + (part == "**")], "")
            for name in glob.glob(above, root_dir=packed, recursive=True):
                folder = os.path.normpath(os.path.join(packed, name))
                if not glob.has_magic(part):
                    self.read(os.path.normpath(os.path.join(folder, part)))
                elif not (os.path.basename(folder) == "__pycache__" or self._is_listed(folder)):
                    self._refuse("looks for", pattern)
        return None

    def write(self, path: str) -> None:
        """New files are allowed."""
        self._copies.remove_leftovers(path)
        if self.is_packed(path):
            self.refuse_change(path)
        self._copies.keep(path)
        self._written.add(path)

    def remove_folder(self, path: str) -> None:
        if any(file.startswith(path + os.sep) for file in self._copies.files):
            self.refuse_change(path)
        self.write(path)

    def make_temporary_folder(self, path: str) -> None:
        self._temporary += (path,)

    def is_packed(self, path: str) -> bool:
        return path in self._copies.files

    def lacks_module(self, folder: str, name: str) -> bool | None:
        """Whether the bare program would find the module in that folder of sys.path. None if nothing tells."""
        from importlib.machinery import all_suffixes

        base = os.path.join(folder, name)
        files = [os.path.join(base, "__init__.py"), *(base + suffix for suffix in all_suffixes())]
        if original := self._in_original(base):
            return any(map(self._may_be_in_original, files)) or (
                os.path.isdir(original)
                and not os.path.isdir(base)
                and any(inner.endswith(".py") for inner in os.listdir(original))
            )
        return False if folder in self._searched or self._is_whole(files[1]) else None

    def refuse_import(self, folder: str, name: str) -> None:
        self._refuse("looks for the module", os.path.join(folder, name))

    def refuse_change(self, path: str) -> None:
        raise fail_even_if_caught(
            f"It changes {self._name(path)} in its own folder, but it has only the archive's copy of that.\n"
            "Write somewhere else, or keep the program where it was built and declare no include."
        )

    def refuse_git(self, path: str) -> None:
        if not any(os.path.lexists(os.path.join(new, ".git")) for new in (path, *self._written)):
            raise fail_even_if_caught(
                "It runs git in its own folder, but the archive's copy of that folder is in no repository.\n"
                "Run git somewhere else, or keep the program where it was built and declare no include."
            )

    def _is_listed(self, folder: str) -> bool:
        if folder in self._listed or folder.startswith(self._temporary):
            return True
        if self._is_unpacked(folder):
            return False
        if original := self._in_original(folder):
            names = os.listdir(original) if os.path.isdir(original) else []
            return {*names} <= {*os.listdir(folder), "__pycache__"}
        return self._is_whole(folder) and not any(f.startswith(folder + os.sep) for f in self._copies.files)

    def _is_unpacked(self, path: str) -> bool:
        return any(path == other or path.startswith(other + os.sep) for other in self.unpacked)

    def _is_whole(self, path: str) -> bool:
        """Whether the build would have packed it, had it been there."""
        parts = self._parts(path)
        if os.pardir in parts or any(map(is_private, parts)):
            return False
        return any(_covers(pattern, parts) for pattern in self._patterns)

    def _parts(self, path: str) -> list[str]:
        return [p for p in os.path.relpath(path, self._program.packed).split(os.sep) if p != os.curdir]

    def _in_original(self, path: str) -> str | None:
        original = self._program.original
        return original and os.path.join(original, os.path.relpath(path, self._program.packed))

    def _may_be_in_original(self, path: str) -> bool:
        original = self._in_original(path)
        return not original or os.path.lexists(original)

    def _name(self, path: str) -> str:
        return quote(os.path.relpath(path, os.path.dirname(self._program.path)))

    def _refuse(self, action: str, path: str) -> None:
        other = "" if self._program.folder["has_include"] else ", or keep the program where it was built"
        how = " by its exact name" if self.unpacked.get(path) is False else ""
        raise fail_even_if_caught(
            f"It {action} {self._name(path)} in its own folder, which is not in the archive.\n"
            f"Add it{how} to include under [tool.tfext] and build again{other}."
        )


def _covers(pattern: Sequence[str], parts: Sequence[str]) -> bool:
    """A pattern covers what it matches and all below. `parts` may hold wildcards too."""
    if not pattern:
        return True
    if pattern[0] == "**":
        return any(_covers(pattern[1:], parts[skip:]) for skip in range(len(parts) + 1))
    if not parts or (parts[0] == "**" and len(pattern) > 1):
        return False
    return fnmatchcase(parts[0], pattern[0]) and _covers(pattern[1:], parts[1:])


def _reaches(pattern: Sequence[str], parts: Sequence[str], is_folder: bool, sees_hidden: bool) -> bool:
    """Whether a glob would return the path, or look inside it."""
    if not (pattern and parts):
        return not parts and (is_folder or not pattern)
    is_visible = sees_hidden or not parts[0].startswith(".") or pattern[0].startswith(".")
    if pattern[0] == "**":
        return _reaches(pattern[1:] or ["*"], parts, is_folder, sees_hidden) or (
            is_visible and _reaches(pattern, parts[1:], is_folder, sees_hidden)
        )
    return (
        is_visible
        and fnmatchcase(parts[0], pattern[0])
        and _reaches(pattern[1:], parts[1:], is_folder, sees_hidden)
    )
