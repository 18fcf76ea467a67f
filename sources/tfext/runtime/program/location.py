"""Decides where a program in an archive appears to lie, and makes it so."""

import os
import sys
from typing import TYPE_CHECKING, NamedTuple

from tfext.errors import SourceError
from tfext.runtime.failures.unread_failures import share_refusals
from tfext.runtime.program.child_python import give_children_an_interpreter

if TYPE_CHECKING:
    from tfext.runtime.manifest import Folder


class Program(NamedTuple):
    """A user's files: their copies in the cache, and the folder that they were copied from."""

    name: str  # of the main file, below either folder
    entry: str  # where the archive was unpacked
    packed: str
    original: str | None  # None if the program is no longer there
    real: str | None  # where the links to `original` lead; Python looks for a script's modules there
    folder: "Folder"

    @property
    def shown(self) -> str:
        """The folder that the program takes for its own."""
        return self.packed if self.original is None or self.folder["has_include"] else self.original

    @property
    def path(self) -> str:
        return os.path.normpath(os.path.join(self.shown, self.name))


def locate(archive: str, entry: str, depth: str, file: str, folder: "Folder") -> Program:
    """`file` is the program's path in the archive, sources/NUMBER/NAME, and lies below `entry` and `depth`."""
    sources, number, name = file.split("/", 2)
    original = real = None
    if folder["origin"] is not None:
        as_named, beside = (
            os.path.normpath(os.path.join(path, os.pardir, folder["origin"]))
            for path in (os.path.abspath(archive), os.path.realpath(archive))
        )
        # Some folder is nearly always at that place, so only the program itself shows that it is the right one.
        if os.path.isfile(main := os.path.join(beside, name)):
            # If links lead to both the archive and the program, the bare program sees the folder of the links.
            is_linked_too = os.path.realpath(os.path.join(as_named, name)) == os.path.realpath(main)
            original, real = as_named if is_linked_too else beside, os.path.realpath(beside)
    entry = os.path.realpath(entry)
    packed = os.path.normpath(os.path.join(entry, depth, sources, number))
    return Program(name, entry, packed, original, real, folder)


def enter(program: Program) -> None:
    """Prepares the process that is about to run the program, and any Python that it starts."""
    entry = program.entry
    give_children_an_interpreter(
        os.path.join(entry, "children"),
        f"import site; site.addsitedir({os.path.join(entry, 'site-packages')!a}); "
        f"import {__name__} as here; here.enter_in_child(here.Program(*{tuple(program)!a}))",
    )
    _show_folder(program, in_child=False)


def enter_in_child(program: Program) -> None:
    if not hasattr(sys, "_tfext_entered"):  # site reads a virtual environment's .pth files twice
        vars(sys)["_tfext_entered"] = True
        _show_folder(program, in_child=True)
        usual = sys.excepthook
        sys.excepthook = lambda kind, error, traceback: (
            print(error, file=sys.stderr) if kind is SourceError else usual(kind, error, traceback)
        )


def _show_folder(program: Program, in_child: bool) -> None:
    if hasattr(os, "getsid"):  # a run is a session, and a child's environment may be replaced
        share_refusals(os.path.join(program.entry, "children", f"{os.getsid(0)}.refused"), in_child)
    if program.shown == program.packed:
        from tfext.runtime.program.packed_folder import refuse_what_is_not_packed

        refuse_what_is_not_packed(program, in_child)
    else:
        from tfext.runtime.program.original_folder import import_from_archive

        # A child may run a file of the folder that the build never saw, with modules of its own.
        import_from_archive([program.shown, str(program.real)], program.packed, allow_unpacked=in_child)
