"""A SOURCE argument as the files, modules and requirements that it needs."""

import ast
import dataclasses
import importlib.util
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from tfext.catalog import built_ins
from tfext.errors import quote, suggest
from tfext_build import toml
from tfext_build.errors import BuildError
from tfext_build.files import File, Tree
from tfext_build.inputs import own_modules, scan
from tfext_build.inputs.settings import Settings


class _ToolTable(toml.Table):
    include: list[str] = []


class _ScriptBlock(toml.Table):
    dependencies: list[str] = []
    requires_python: str = ""
    tool: dict[str, Any] = {}


@dataclass
class Input:
    location: str  # a module of tfext, or a file's absolute path
    requirements: list[str]
    parts: dict[str, list[str]] = field(default_factory=dict)  # of an SDK, named in its script block
    requires_python: SpecifierSet = field(default_factory=SpecifierSet)
    is_script: bool = False  # prints its own JSON, and uses nothing of tfext
    files: Tree = field(default_factory=dict)
    modules: dict[Path, ast.Module] = field(default_factory=dict)
    imports: set[str] = field(
        default_factory=set
    )  # dotted names, with all of tfext's modules that they lead to

    @property
    def is_file(self) -> bool:
        return self.location.endswith(".py")


def read_inputs(settings: Settings) -> list[Input]:
    inputs = list(
        {i.location: i for i in (read_input(s, settings.folder) for s in settings.sources)}.values()
    )
    if len(inputs) > 1 and (script := next((i for i in inputs if i.is_script), None)):
        raise BuildError(f"{script.location} is a plain script, which needs an archive to itself.")
    return inputs


def read_input(source: str, folder: Path = Path()) -> Input:
    if module := built_ins().get(source):
        # As a user's file is read, so that a copy of it builds the same way.
        found = _read_file(own_modules.file_of(module))
        return dataclasses.replace(found, location=module, files={}, imports=found.imports | {module})
    path = folder / source
    if not source.endswith(".py"):
        if path.exists():
            raise BuildError(f"{quote(source)} is not a .py file. A SOURCE is one, or a built-in's name.")
        raise BuildError(f"There is no built-in source {quote(source)}. {suggest(source, built_ins())}")
    if not path.is_file():
        nearby = [sibling.name for sibling in path.parent.glob("*.py")]
        raise BuildError(f"There is no file {quote(path)}. {suggest(path.name, nearby) if nearby else ''}")
    return _read_file(path)


def _read_file(path: Path) -> Input:
    modules, imported = _with_siblings(path)
    block = toml.read_table(_ScriptBlock, _script_block(path), f"The script block of {path}")
    tool = toml.read_table(
        toml.with_parts_keys(_ToolTable), block.tool.get("tfext", {}), f"[tool.tfext] in {path}"
    )
    try:
        requires_python = SpecifierSet(block.requires_python)
    except InvalidSpecifier:
        raise BuildError(f'{path}: requires-python takes a range, like ">=3.11".') from None
    is_script = not any(map(own_modules.is_own, imported))
    # tfext itself is copied in, and a package of that name on an index is not this one.
    requirements = [r for r in block.dependencies if not re.match(r"(?i)\s*tfext\s*($|[^\w.-])", r)]
    imported = own_modules.imports_with_own(modules.values(), imported)
    requirements += sorted(own_modules.requirements_of(imported))
    paths = [*modules, *_data_files(path, tool.include)]
    files = {_name_in_archive(p, path.parent): _read(p) for p in paths}
    return Input(
        str(path.absolute()),
        requirements,
        toml.parts_in(tool),
        requires_python,
        is_script,
        files,
        modules,
        imported,
    )


def _name_in_archive(path: Path, folder: Path) -> str:
    name = path.relative_to(folder).as_posix()
    if "\n" in name:
        raise BuildError(f"Rename {quote(path)}: an archive cannot hold a line break in a name.")
    if re.search("[\ud800-\udfff]", name):
        raise BuildError(
            f"The name {quote(os.fsencode(path).decode(errors='backslashreplace'))} is not UTF-8, as names in an "
            "archive must be.\nRename the file or its folder, or leave it out of include."
        )
    return name


def _read(path: Path) -> File:
    # By content, because the execute bit differs between checkouts.
    data = path.read_bytes()
    return File(data, executable=path.suffix != ".py" and data.startswith((b"#!", b"\x7fELF")))


def _script_block(path: Path) -> dict[str, Any]:
    """The inline metadata of PEP 723."""
    lines = [line.rstrip() for line in importlib.util.decode_source(path.read_bytes()).split("\n")]
    starts = [number for number, line in enumerate(lines) if line == "# /// script"]
    if not starts:
        return {}
    if len(starts) > 1:
        raise BuildError(f"{path} has two script blocks. Merge them.")
    content: list[str] = []
    for line in lines[starts[0] + 1 :]:
        if line == "# ///":
            return toml.parse("\n" * (starts[0] + 1) + "\n".join(content), f"The script block of {path}")
        if not line.startswith("#"):
            break
        content.append(line[1:].removeprefix(" "))
    raise BuildError(f'{path}: end the script block with a line "# ///", and start each line in it with "#".')


def _with_siblings(path: Path) -> tuple[dict[Path, ast.Module], set[str]]:
    """The file and the modules beside it that it imports, directly or not."""
    modules: dict[Path, ast.Module] = {}
    imported: set[str] = set()
    waiting = [path]
    for current in waiting:
        if current in modules:
            continue
        modules[current] = scan.parse(current)
        package = ".".join(current.relative_to(path.parent).parts[:-1])
        for name in set(scan.imports(modules[current], package)) - imported:
            imported.add(name)
            parts = name.split(".")
            for depth in range(1, len(parts) + 1) if all(part.isidentifier() for part in parts) else []:
                base = path.parent.joinpath(*parts[:depth])
                waiting += [p for p in (base.with_suffix(".py"), base / "__init__.py") if p.is_file()]
    return modules, imported


def _data_files(path: Path, patterns: list[str]) -> list[Path]:
    found = []
    for pattern in patterns:
        if not pattern or Path(pattern).is_absolute() or ".." in Path(pattern).parts:
            raise BuildError(f"{path}: include takes paths below the file's folder, not {quote(pattern)}.")
        matches = [
            file
            for match in path.parent.glob(pattern)
            for file in (match.rglob("*") if match.is_dir() else [match])
            if file.is_file() and "__pycache__" not in file.parts
        ]
        if not matches:
            raise BuildError(f"{path}: include {quote(pattern)} matches no file. Paths start at its folder.")
        found += matches
    return found
