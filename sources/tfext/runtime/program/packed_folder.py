"""Fails a program that has only its packed copies, when it looks beside itself for anything else.

It would otherwise find nothing, and answer as if there were nothing.
"""

import os
import sys
import threading
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any

from tfext.errors import quote
from tfext.runtime.failures.unread_failures import fail_even_if_caught
from tfext.runtime.program.private_files import is_private

if TYPE_CHECKING:
    from tfext.runtime.program.location import Program

# These search the import path, or look for source lines, whatever the program is about.
_MACHINERY = {
    *("importlib", "_frozen_importlib", "_frozen_importlib_external", "zipimport", "site"),
    *("importlib_metadata", "pkg_resources", "linecache", "inspect"),
}
_WRITING = os.O_WRONLY | os.O_RDWR


def refuse_what_is_not_packed(program: "Program") -> None:
    guard = _Guard(program)
    sys.addaudithook(guard.audit)
    # No audit event tells of these, and exists(), isdir() and their kin are built on them.
    for name in ("stat", "lstat", "access"):
        usual = getattr(os, name)
        setattr(os, name, watched := _Watched(usual, guard))
        for supported in (
            os.supports_dir_fd,
            os.supports_fd,
            os.supports_follow_symlinks,
            os.supports_effective_ids,
        ):
            if usual in supported:
                supported.add(watched)
    if accessor := getattr(sys.modules.get("pathlib"), "_NormalAccessor", None):  # Python 3.10 keeps its own
        accessor.stat = os.stat
    if sys.platform == "win32":  # there these do not call os.stat
        for name in ("exists", "isfile", "isdir"):
            setattr(os.path, name, _Watched(getattr(os.path, name), guard))


class _Watched:
    """An object, because a function would turn into a method where a class keeps it."""

    def __init__(self, function: Callable[..., Any], guard: "_Guard") -> None:
        self.__wrapped__, self.__name__, self._guard = function, function.__name__, guard
        self.__module__ = "os"

    def __reduce__(self) -> str:
        return self.__name__  # by name, as for pool.map(os.stat, paths)

    def __call__(self, path: Any, *arguments: Any, **keywords: Any) -> Any:
        if keywords.get("dir_fd") is None:
            self._guard.check(self._guard.read, path)
        return self.__wrapped__(path, *arguments, **keywords)


class _Guard:
    def __init__(self, program: "Program") -> None:
        self._program = program
        self._entry = program.entry
        self._ours = tuple(os.path.join(self._entry, name, "") for name in ("site-packages", "children"))
        self._patterns = [pattern.split("/") for pattern in program.folder["whole"]]
        self._thread = threading.local()

    def audit(self, event: str, given: tuple[Any, ...]) -> None:
        if event == "open":
            self.check(self.write if given[2] & _WRITING else self.read, given[0])
        elif event in ("os.listdir", "os.scandir"):
            self.check(self.list_folder, given[0] or ".")
        elif event in ("os.chdir", "sqlite3.connect") and given[0] != ":memory:":
            self.check(self.read, given[0])
        elif event == "os.mkdir":
            self.check(self.make_folder, given[0])
        elif event == "glob.glob/2":
            self.check(self.glob, os.path.join(os.fsdecode(given[2] or ""), os.fsdecode(given[0])))
        elif event in ("pathlib.Path.glob", "pathlib.Path.rglob"):
            self.check(self.glob, os.path.join(given[0], "**" if "rglob" in event else "", given[1]))
        elif event == "subprocess.Popen":
            for word in given[1] if isinstance(given[1], list | tuple) else ():
                if os.path.isabs(word):
                    self.check(self.read, word)
            if not self._program.folder["has_include"]:  # another program may read anything where it starts
                self.check(self.list_folder, given[2] or ".")

    def check(self, rule: Callable[[str], None], path: Any) -> None:
        """Applies the rule if the path is beside the program, or in the folders above it."""
        if not isinstance(path, str | bytes | os.PathLike) or getattr(self._thread, "is_checking", False):
            return
        try:
            path = os.path.abspath(os.fsdecode(path))
        except OSError:  # the working directory is gone
            return
        folder = os.path.join(path, "")
        if not folder.startswith(self._entry + os.sep) or folder.startswith(self._ours):
            return
        if sys._getframe(2).f_globals.get("__name__", "").partition(".")[0] in _MACHINERY:
            return
        self._thread.is_checking = True
        try:
            rule(path)
        finally:
            self._thread.is_checking = False

    def read(self, path: str) -> None:
        if not os.path.lexists(path) and not self._is_whole(path) and self._may_be_in_original(path):
            self._refuse("looks for", path)

    def list_folder(self, path: str) -> None:
        if not os.path.lexists(path):
            self.read(path)
        elif os.path.isdir(path) and not self._is_whole(path, for_listing=True) and not _is_globbing():
            self._refuse("lists", path)

    def glob(self, pattern: str) -> None:
        import glob

        packed, original = self._program.packed, self._program.original
        relative = os.path.relpath(pattern, packed)
        if not glob.has_magic(relative):
            self.read(pattern)
        elif self._is_whole(pattern):  # as in "data/*.json", where the wildcard lies within what was packed
            pass
        elif original:
            for name in glob.iglob(relative, root_dir=original, recursive=True):
                self.read(os.path.normpath(os.path.join(packed, name)))
        elif not (
            self._program.folder["has_include"] and glob.glob(relative, root_dir=packed, recursive=True)
        ):
            self._refuse("looks for", pattern)

    def make_folder(self, path: str) -> None:
        if not os.path.isdir(path):
            self.write(path)

    def write(self, path: str) -> None:
        raise fail_even_if_caught(
            f"It writes {self._name(path)} in its own folder, but it has only the archive's copy of that folder.\n"
            "Write somewhere else, or keep the program where it was built and declare no include."
        )

    def _is_whole(self, path: str, for_listing: bool = False) -> bool:
        """Whether the build would have packed it, had it been there."""
        parts = [p for p in os.path.relpath(path, self._program.packed).split(os.sep) if p != os.curdir]
        if os.pardir in parts or (not for_listing and any(map(is_private, parts))):
            return False
        return any(_covers(pattern, parts, for_listing) for pattern in self._patterns)

    def _may_be_in_original(self, path: str) -> bool:
        original = self._program.original
        return not original or os.path.lexists(
            os.path.join(original, os.path.relpath(path, self._program.packed))
        )

    def _name(self, path: str) -> str:
        return quote(os.path.relpath(path, os.path.dirname(self._program.path)))

    def _refuse(self, action: str, path: str) -> None:
        other = "" if self._program.folder["has_include"] else ", or keep the program where it was built"
        raise fail_even_if_caught(
            f"It {action} {self._name(path)} in its own folder, which is not in the archive.\n"
            f"Add it to include under [tool.tfext] and build again{other}."
        )


def _covers(pattern: Sequence[str], parts: Sequence[str], for_listing: bool) -> bool:
    """A pattern covers what it matches and all below. It covers the listing of a folder whose files it chooses."""
    if not pattern:
        return True
    if pattern[0] == "**":
        return any(_covers(pattern[1:], parts[skip:], for_listing) for skip in range(len(parts) + 1))
    if not parts:
        return for_listing and any(sign in pattern[0] for sign in "*?[")
    return fnmatchcase(parts[0], pattern[0]) and _covers(pattern[1:], parts[1:], for_listing)


def _is_globbing() -> bool:
    """A glob was judged by its pattern, whichever folders it then lists."""
    frame: Any = sys._getframe(4)  # past list_folder(), check() and audit()
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in ("glob", "pathlib"):
        if frame.f_globals["__name__"] == "glob" or frame.f_code.co_name in ("glob", "rglob"):
            return True
        frame = frame.f_back
    return False
