"""Which of tfext's own modules a source needs, and which packages those import."""

import ast
import contextlib
import functools
import importlib
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import tfext
from tfext import catalog
from tfext_build.files import Tree, own_code
from tfext_build.inputs import scan

ENTRY = "tfext.runtime.entry"
_PYDANTIC_ADAPTER = "tfext.authoring.pydantic_adapter"
# The core imports these by name, where this search cannot follow.
_BY_NAME = {"tfext.authoring.struct": "tfext.authoring.struct_adapter"}
# pydantic brings these along, and a source may import them without declaring it.
_WITH_PYDANTIC = {"pydantic", "pydantic_core", "annotated_types", "typing_extensions", "typing_inspection"}


@functools.cache
def _files() -> dict[str, Path]:
    """By module. A family's `packaging` is for builds alone."""
    folders = {"tfext": Path(tfext.__path__[0])}
    folders |= {
        family.package: Path(importlib.import_module(family.package).__path__[0])
        for family in catalog.families()
    }
    return {
        ".".join([package, *path.relative_to(folder).with_suffix("").parts]).removesuffix(".__init__"): path
        for package, folder in folders.items()
        for path in folder.rglob("*.py")
        if "packaging" not in path.relative_to(folder).parts
    }


def file_of(module: str) -> Path:
    return _files()[module]


def imports_with_own(code: Iterable[ast.Module], imported: set[str]) -> set[str]:
    """The names that a source imports, with every module of tfext that they lead to."""
    roots = imported | {name for module in code for name in _used_as_attributes(module)}
    if {name.partition(".")[0] for name in imported} & _WITH_PYDANTIC and any(map(is_own, imported)):
        roots.add(_PYDANTIC_ADAPTER)
    return imported | closure(roots)


def imports_in_wheel(files: Tree) -> Iterator[str]:
    """The same for a wheel, which may hold sources that a team shares."""
    for path, file in files.items():
        if (
            path.endswith(".py")
            and b"tfext" in file.data
            and re.search(rb"(from|import) +tfext\b", file.data)
        ):
            with contextlib.suppress(SyntaxError, ValueError):
                module = ast.parse(file.data)
                yield from imports_with_own([module], set(scan.imports(module)))


def is_own(name: str) -> bool:
    return name.partition(".")[0] == "tfext"


def closure(names: Iterable[str]) -> set[str]:
    found: set[str] = set()
    waiting = list(filter(is_own, names))
    for name in waiting:
        package, _, last = name.rpartition(".")
        if name in _files():
            if name not in found:
                found.add(name)
                waiting += filter(is_own, [package, _BY_NAME.get(name, ""), *_imports_at_run_time(name)])
        elif package in _files():
            homes = _homes(package)
            waiting += [package, *(home for public, home in homes.items() if last in (public, "*"))]
    return found


def requirements_of(modules: set[str]) -> set[str]:
    known = catalog.requirements()
    packages = {
        name.partition(".")[0]
        for module in modules
        if module in _files()
        for name in _imports_at_run_time(module)
    }
    return {known[package] for package in known.keys() & {*packages, *modules}}


def runtime_files(names: Iterable[str], wheels: set[str]) -> Tree:
    """The files of tfext for an archive whose code imports these names, by their paths in site-packages."""
    modules = closure([ENTRY, *names, *([_PYDANTIC_ADAPTER] if "pydantic" in wheels else [])])
    for family in catalog.families():
        if family.package in modules or wheels.intersection(family.sdk):
            modules |= closure([f"{family.package}.family"])
    return {
        module.replace(".", "/")
        + ("/__init__.py" if file_of(module).stem == "__init__" else ".py"): own_code(file_of(module))
        for module in modules
    }


def _homes(package: str) -> dict[str, str]:
    """The module of each public name that a package imports on demand."""
    is_package = file_of(package).stem == "__init__"
    return getattr(importlib.import_module(package), "_HOMES", {}) if is_package else {}


@functools.cache
def _imports_at_run_time(module: str) -> list[str]:
    return list(_statement_imports(scan.parse(file_of(module)).body))


def _statement_imports(statements: Iterable[ast.AST]) -> Iterator[str]:
    for node in statements:
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from scan.imports(node)
        elif isinstance(node, ast.If) and getattr(node.test, "id", "") == "TYPE_CHECKING":
            yield from _statement_imports(node.orelse)
        else:
            for block in ("body", "orelse", "handlers", "finalbody", "cases"):
                yield from _statement_imports(getattr(node, block, ()))


def _used_as_attributes(module: ast.Module) -> Iterator[str]:
    """Names such as tfext.Query after `import tfext`. Any attribute or text that spells one counts."""
    packages, words = set(), set()
    for node in ast.walk(module):
        if isinstance(node, ast.Import):
            packages |= {name for alias in node.names for name in (alias.name, alias.name.partition(".")[0])}
        elif isinstance(node, ast.ImportFrom):
            packages |= {f"{node.module}.{alias.name}" for alias in node.names}
        elif isinstance(node, ast.Attribute):
            words.add(node.attr)
        elif isinstance(node, ast.Call):  # as in getattr(tfext, "Query") or import_module("tfext")
            texts = {
                given.value
                for given in node.args
                if isinstance(given, ast.Constant) and isinstance(given.value, str)
            }
            words |= texts
            packages |= texts if scan.called(node) in ("import_module", "__import__") else set()
    for package in packages & _files().keys():
        yield from (f"{package}.{word}" for word in words & _homes(package).keys())
