"""From requirements to locked wheels on disk."""

from collections.abc import Callable

from tfext_build.packages import wheels
from tfext_build.packages.compiling import compile_missing
from tfext_build.packages.index import Index
from tfext_build.packages.lock import Lock, Wheel
from tfext_build.packages.requirements import Requirement
from tfext_build.packages.resolve import Download, NoWheel, resolve
from tfext_build.targets import Target

Report = Callable[[str], None]


def install(
    requirements: list[Requirement], targets: list[Target], index: Index, lock: Lock | None, report: Report
) -> Lock:
    """A lock that answers the requirements, keeping the versions of `lock`, with all its wheels at hand."""
    known: list[Download] = []
    while not (lock and lock.satisfies(requirements, targets)):
        report("Resolving dependencies")
        try:
            lock, known = resolve(requirements, targets, index, lock.pins if lock else [])
        except NoWheel as lack:
            if index.compiled is None:
                raise
            report(f"Compiling wheels for {lack.target}")
            if not compile_missing(requirements, lack.target, index.compiled):
                raise
    _fetch(lock.wheels, requirements, targets, index, known, report)
    return lock


def fetch_locked(
    lock: Lock, requirements: list[Requirement], target: Target, index: Index, report: Report
) -> None:
    """Only the wheels of one of its targets."""
    own = [wheel.model_copy(update={"targets": [str(target)]}) for wheel in lock.wheels_for(target)]
    _fetch(own, requirements, [target], index, [], report)


def _fetch(
    wanted: list[Wheel],
    requirements: list[Requirement],
    targets: list[Target],
    index: Index,
    known: list[Download],
    report: Report,
) -> None:
    wheels.check_local(wanted, requirements, index)
    if missing := wheels.missing(wanted):
        report(f"Fetching {len(missing)} wheels")
        wheels.fetch(missing, requirements, targets, index, known)
