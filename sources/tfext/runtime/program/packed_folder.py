"""Fails a program that has only its packed copies, when it looks beside itself for anything else.

It would otherwise find nothing, and answer as if there were nothing. This watches, and packed_rules decides.
"""

import os
import sys
import threading
from collections.abc import Callable
from importlib.machinery import PathFinder
from typing import TYPE_CHECKING, Any, TypeVar

from tfext.runtime.after_import import after_import
from tfext.runtime.program.packed_copies import PackedCopies
from tfext.runtime.program.packed_databases import file_of, open_packed_read_only
from tfext.runtime.program.packed_rules import Rules
from tfext.runtime.program.whole_listings import Entries, UnpackedEntry

if TYPE_CHECKING:
    from tfext.runtime.program.location import Program

T = TypeVar("T")

# These search the import path, or look for source lines, whatever the program is about.
_MACHINERY = {
    *("importlib", "_frozen_importlib", "_frozen_importlib_external", "zipimport", "site"),
    *("importlib_metadata", "pkg_resources", "linecache", "inspect"),
}
_ASK_ONLY_THE_KIND = {"exists", "lexists", "isfile", "isdir", "islink", "is_file", "is_dir", "is_symlink"}


def refuse_what_is_not_packed(program: "Program", in_child: bool) -> None:
    copies = PackedCopies(program)
    if not in_child:
        copies.add_folders_and_links()
        copies.find_leftovers()
    guard = _Guard(program, rules := Rules(program, copies))
    sys.addaudithook(guard.audit)
    sys.meta_path.insert(sys.meta_path.index(PathFinder), guard)
    after_import("sqlite3", lambda module: open_packed_read_only(module, rules))
    # No audit event tells of the first three, and exists(), isdir() and their kin are built on them.
    for name in ("stat", "lstat", "access", "listdir", "scandir"):
        usual = getattr(os, name)
        setattr(os, name, watched := (_Listing if name.endswith("dir") else _Watched)(usual, guard))
        for supported in (
            os.supports_dir_fd,
            os.supports_fd,
            os.supports_follow_symlinks,
            os.supports_effective_ids,
        ):
            if usual in supported:
                supported.add(watched)
    if accessor := getattr(sys.modules.get("pathlib"), "_NormalAccessor", None):  # Python 3.10 keeps its own
        accessor.stat, accessor.listdir = os.stat, os.listdir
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
            path = self._guard.check(self._guard.look_at, path) or path
        return self.__wrapped__(path, *arguments, **keywords)


class _Listing(_Watched):
    def __call__(self, path: Any = None, *arguments: Any, **keywords: Any) -> Any:
        guard, folder = self._guard, os.curdir if path is None else path
        added = guard.check(guard.names_to_add, folder)
        if not added:
            return self.__wrapped__(path, *arguments, **keywords)
        found = guard.unwatched(lambda: list(self.__wrapped__(path)))
        encode: Any = os.fsencode if isinstance(os.fspath(folder), bytes) else str
        if self.__name__ == "listdir":
            return [*found, *map(encode, added)]
        return Entries([*found, *(UnpackedEntry(folder, encode(name), added[name]) for name in added)])


class _Guard:
    def __init__(self, program: "Program", rules: Rules) -> None:
        self._program, self._rules = program, rules
        self._entry = program.entry
        self._ours = tuple(os.path.join(self._entry, name, "") for name in ("site-packages", "children"))
        self._thread = threading.local()

    def audit(self, event: str, given: tuple[Any, ...]) -> None:
        rules = self._rules
        if event == "open":
            if not given[2] & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
                self.check(rules.read, given[0])
            if given[2] & (os.O_WRONLY | os.O_RDWR):
                self.check(rules.write, given[0])
        elif event in ("os.listdir", "os.scandir"):
            self.check(self._list_folder, given[0] or ".")
        elif event == "os.fwalk" and given[4] is None:  # it lists by descriptor, which gets no names added
            self.check(rules.glob, os.path.join(os.fsdecode(given[0]), "**"))
        elif event == "os.chdir":
            self.check(rules.read, given[0])
        elif event == "sqlite3.connect":
            self.check(rules.read, file_of(given[0]))
        elif event in ("os.mkdir", "os.truncate") or (event == "os.remove" and given[1] == -1):
            self.check(rules.write, given[0])
        elif event in ("os.rename", "shutil.rmtree"):
            self.check(rules.remove_folder, given[0])
            self.check(rules.write, given[1] if event == "os.rename" else None)
        elif event == "tempfile.mkdtemp":
            self.check(rules.make_temporary_folder, given[0])
        elif event == "glob.glob/2":
            pattern = os.path.join(os.fsdecode(given[2] or ""), os.fsdecode(given[0]))
            self.check(lambda path: rules.glob(path, sees_hidden=False), pattern)
        elif event in ("pathlib.Path.glob", "pathlib.Path.rglob"):
            self.check(rules.glob, os.path.join(given[0], "**" if "rglob" in event else "", given[1]))
        elif event == "subprocess.Popen":
            words, folder = given[1] if isinstance(given[1], list | tuple) else [given[1]], given[2] or "."
            paths = [word for word in words if os.path.isabs(word)]
            for path in paths:
                self.check(rules.read, path)
            if not self._program.folder["has_include"]:  # another program may read anything where it starts
                self.check(rules.list_folder, folder)
            words = [os.fsdecode(word) for word in words]
            words = words[2].split() if words[1:2] == ["-c"] and words[2:] else words  # from shell=True
            if (
                words
                and os.path.basename(words[0]) == "git"
                and not {"clone", "init", "ls-remote"} & {*words}
            ):
                self.check(rules.refuse_git, words[2] if words[1:2] == ["-C"] and words[2:] else folder)

    def check(self, rule: Callable[[str], T], path: Any) -> T | None:
        """Applies the rule if the path is beside the program, or in the folders above it."""
        if not (own := self._own_path(path)):
            return None
        caller = sys._getframe(1).f_back  # there is none when Python itself opens a child's script
        if caller and caller.f_globals.get("__name__") == __name__:  # a _Listing, which has been checked
            return None
        module = caller.f_globals.get("__name__", "") if caller else ""
        return None if module.partition(".")[0] in _MACHINERY else self.unwatched(lambda: rule(own))

    def unwatched(self, action: Callable[[], T]) -> T:
        self._thread.is_checking = True
        try:
            return action()
        finally:
            self._thread.is_checking = False

    def _own_path(self, path: Any) -> str | None:
        if not isinstance(path, str | bytes | os.PathLike) or getattr(self._thread, "is_checking", False):
            return None
        try:
            absolute = os.path.abspath(os.fsdecode(path))
        except OSError:  # the working directory is gone
            return None
        folder = os.path.join(absolute, "")
        return (
            absolute
            if folder.startswith(self._entry + os.sep) and not folder.startswith(self._ours)
            else None
        )

    def look_at(self, path: str) -> str | None:
        """Returns a stand-in of the same kind for a name that was not packed, if only its kind is wanted."""
        if path in self._rules.unpacked and any(
            function in _ASK_ONLY_THE_KIND
            for function in _library_calls("genericpath", "posixpath", "pathlib")
        ):
            return self._program.packed if self._rules.unpacked[path] else self._program.path
        self._rules.read(path)
        return None

    def names_to_add(self, path: str) -> dict[str, bool]:
        """With whether each is a folder."""
        names = [] if _is_globbing() else self._rules.names_to_add(path)
        return {name: self._rules.unpacked[os.path.join(path, name)] for name in names}

    def _list_folder(self, path: str) -> None:
        if not _is_globbing():
            self._rules.list_folder(path)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> None:
        """Finds nothing. Fails if the bare program would, or might, find a module that the archive lacks."""
        if (
            path is None
            and name not in sys.stdlib_module_names
            and not getattr(self._thread, "is_checking", False)
        ):
            folders = [(folder, self._own_path(folder)) for folder in sys.path if isinstance(folder, str)]
            self.unwatched(lambda: self._check_import(name, folders))

    def _check_import(self, name: str, folders: list[tuple[str, str | None]]) -> None:
        doubtful = None
        for folder, own in folders:
            if (spec := PathFinder.find_spec(name, [folder])) and spec.origin:
                doubtful = doubtful if own else None  # it asked for that package when it was built
                break
            if own and (lacks := self._rules.lacks_module(own, name)) is not False:
                if lacks:
                    self._rules.refuse_import(own, name)
                doubtful = doubtful or own
        if doubtful and self._program_is_importing():  # libraries try for much that is nowhere
            self._rules.refuse_import(doubtful, name)

    def _program_is_importing(self) -> bool:
        frame: Any = sys._getframe()
        while frame and (_package_of(frame) in _MACHINERY or frame.f_globals is globals()):
            frame = frame.f_back
        return bool(frame) and str(frame.f_globals.get("__file__")).startswith(self._program.packed + os.sep)


def _package_of(frame: Any) -> str:
    return str(frame.f_globals.get("__name__", "")).partition(".")[0]


def _library_calls(*packages: str) -> list[str]:
    """The functions of those packages that led here, up to the first caller that is in none of them."""
    frame: Any = sys._getframe()
    while frame and frame.f_globals is globals():
        frame = frame.f_back
    calls = []
    while frame and _package_of(frame) in packages:
        calls += [frame.f_code.co_name, _package_of(frame)]
        frame = frame.f_back
    return calls


def _is_globbing() -> bool:
    """A glob was judged by its pattern, whichever folders it then lists."""
    return bool({"glob", "rglob"}.intersection(_library_calls("glob", "pathlib")))
