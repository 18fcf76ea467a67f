"""Runs a source on this machine, in a cached environment that holds only what it declares."""

import ast
import json
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import tfext
from tfext.authoring.description import Description, describe
from tfext.catalog import BOTO3, BUILT_INS, RUNTIME_REQUIREMENT
from tfext.runtime.loading import load_sources
from tfext_build.errors import BuildError
from tfext_build.files import build_cache, fill_atomically, sha256, write_atomically
from tfext_build.inputs.config import find_config, read_config
from tfext_build.inputs.settings import Settings
from tfext_build.inputs.sources import Input
from tfext_build.packages.index import Index
from tfext_build.packages.install import Report, fetch_locked, install
from tfext_build.packages.lock import Lock, read_lock
from tfext_build.packages.requirements import Requirement, parse_requirements
from tfext_build.packages.wheels import folder_of
from tfext_build.targets import host_target


def environment(
    requirements: list[Requirement],
    index: Index,
    report: Report,
    locked: Lock | None = None,
    upgrade: bool = False,
) -> list[str]:
    """The folders to import from. They come from `locked`, an archive's lock, if it covers this machine."""
    target = host_target()
    if (
        locked
        and str(target) in locked.targets
        and {requirement.recorded for requirement in requirements} <= {*locked.requirements}
    ):
        fetch_locked(locked, requirements, target, index, report)
        lock = locked
    else:
        pins = [wheel.sha256 for wheel in locked.wheels] if locked else []
        question = repr(([requirement.recorded for requirement in requirements], target, pins)).encode()
        path = build_cache() / "environments" / f"{sha256(question)}.lock"
        lock = install(requirements, [target], index, None if upgrade else read_lock(path) or locked, report)
        write_atomically(path, lock.encode())
    return [str(folder) for folder in _importable([folder_of(wheel) for wheel in lock.wheels_for(target)])]


def _importable(folders: list[Path]) -> list[Path]:
    """Some wheels add modules to another's package, which works only if both are in one folder."""
    packages = {folder: {p.name for p in folder.iterdir() if p.is_dir()} - {"bin"} for folder in folders}
    sharing = [f for f in folders if any(packages[f] & packages[other] for other in folders if other != f)]
    if not sharing:
        return folders

    def merge(into: Path) -> None:
        for folder in sharing:
            shutil.copytree(folder, into, dirs_exist_ok=True)

    merged = build_cache() / "environments" / sha256(repr(sharing).encode())
    if not merged.is_dir():
        fill_atomically(merged, merge)
    return [merged, *(folder for folder in folders if folder not in sharing)]


def environment_for(
    source: Input, report: Report, requirements: tuple[str, ...], wheels: Path | None, upgrade: bool
) -> list[str]:
    """For running a source by itself. If tfext.toml lists it, it gets the packages of that archive."""
    if not source.is_file and not requirements and set(source.requirements) <= {BOTO3, RUNTIME_REQUIREMENT}:
        return [folder for folder in sys.path[1:] if Path(folder).is_dir()]  # tfext's own dependencies
    wanted = parse_requirements([*source.requirements, *requirements])
    listed = _archive_listing(source)
    if listed is None:
        return environment(wanted, Index(wheels), report, upgrade=upgrade)
    wanted = sorted({*wanted, *parse_requirements(listed.requirements, listed.folder)})
    index = Index(wheels or listed.wheels, listed.compile)
    return environment(wanted, index, report, None if upgrade else read_lock(listed.lock_path), upgrade)


def _archive_listing(source: Input) -> Settings | None:
    config = find_config() if source.is_file else None
    for settings in read_config(config) if config else []:
        if Path(source.location).resolve() in [
            (settings.folder / name).resolve() for name in settings.sources
        ]:
            return settings
    return None


def command(action: str, source: Input, arguments: list[str], path: list[str]) -> list[str]:
    request = {
        "action": action,
        "location": source.location,
        "script": source.is_script,
        "arguments": arguments,
        "path": path,
        "bytecode": str(build_cache() / "bytecode") if source.is_file else None,
        "tfext": tfext.__path__[0],
    }
    return [sys.executable, "-I", "-S", str(Path(__file__).with_name("main.py")), json.dumps(request)]


def built_in_descriptions() -> list[Description]:
    return [describe(load_sources(built_in.module)[name]) for name, built_in in BUILT_INS.items()]


def descriptions(source: Input, path: Callable[[], list[str]]) -> list[Description]:
    if not source.is_file:
        return [describe(found) for found in load_sources(source.location).values()]
    if source.is_script:  # importing it would run it
        about = ast.get_docstring(next(iter(source.modules.values()))) or ""
        name = Path(source.location).stem
        return [
            Description(
                name=name,
                description=about,
                key=None,
                yields_pairs=False,
                permissions=[],
                query=[],
                returns={"kind": "any"},
            )
        ]
    done = subprocess.run(
        command("describe", source, [], path()), stdin=subprocess.DEVNULL, capture_output=True, check=False
    )
    if done.returncode:
        raise BuildError(done.stderr.decode(errors="replace"))
    found: list[Description] = json.loads(done.stdout)
    return found
