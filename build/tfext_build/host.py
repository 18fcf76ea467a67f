"""Runs a source on this machine, in a cached environment that holds only what it declares."""

import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import tfext
from tfext.catalog import BOTO3, RUNTIME_REQUIREMENT
from tfext.describe import Description, describe
from tfext.loading import load_sources
from tfext_build import wheels
from tfext_build.errors import BuildError
from tfext_build.files import build_cache, sha256, write_atomically
from tfext_build.index import Index
from tfext_build.inputs import Input
from tfext_build.install import Report, install
from tfext_build.lock import Lock, read_lock
from tfext_build.requirements import Need, parse_needs
from tfext_build.targets import host_target


def environment(
    needs: list[Need], index: Index, report: Report, locked: Lock | None = None, upgrade: bool = False
) -> list[str]:
    """The folders to import from. They come from `locked`, an archive's lock, if it covers this machine."""
    target = host_target()
    if locked and str(target) in locked.targets:
        lock = locked
    else:
        pins = [wheel.sha256 for wheel in locked.wheels] if locked else []
        question = repr(([need.recorded for need in needs], target, pins)).encode()
        path = build_cache() / "environments" / f"{sha256(question)}.lock"
        lock = install(needs, [target], index, None if upgrade else read_lock(path) or locked, report)
        write_atomically(path, lock.encode())
    return [str(wheels.folder_of(wheel)) for wheel in lock.wheels_for(target)]


def environment_for(
    source: Input, extra: tuple[str, ...], index: Index, report: Report, upgrade: bool
) -> list[str]:
    if not source.is_file and not extra and set(source.requirements) <= {BOTO3, RUNTIME_REQUIREMENT}:
        return [folder for folder in sys.path[1:] if Path(folder).is_dir()]  # tfext's own dependencies
    return environment(parse_needs([*source.requirements, *extra]), index, report, upgrade=upgrade)


def command(action: str, source: Input, name: str | None, path: list[str]) -> list[str]:
    request = {
        "action": action,
        "location": source.location,
        "name": name,
        "path": path,
        "bytecode": str(build_cache() / "bytecode") if source.is_file else None,
        "tfext": tfext.__path__[0],
    }
    return [sys.executable, "-I", "-S", str(Path(__file__).with_name("host_main.py")), json.dumps(request)]


def descriptions(source: Input, path: Callable[[], list[str]]) -> list[Description]:
    if not source.is_file:
        return [describe(found) for found in load_sources(source.location).values()]
    done = subprocess.run(
        command("describe", source, None, path()), stdin=subprocess.DEVNULL, capture_output=True, check=False
    )
    if done.returncode:
        raise BuildError(done.stderr.decode(errors="replace"))
    found: list[Description] = json.loads(done.stdout)
    return found
