"""From requirements to locked wheels on disk."""

from collections.abc import Callable

from tfext_build import wheels
from tfext_build.compiling import compile_missing
from tfext_build.index import Index
from tfext_build.lock import Lock, Wheel
from tfext_build.requirements import Need
from tfext_build.resolve import Download, NoWheel, resolve
from tfext_build.targets import Target

Report = Callable[[str], None]


def install(
    needs: list[Need], targets: list[Target], index: Index, lock: Lock | None, report: Report
) -> Lock:
    """A lock that answers the needs, keeping the versions of `lock`, with all its wheels at hand."""
    known: list[Download] = []
    while not (lock and lock.answers(needs, targets)):
        report("Resolving dependencies")
        try:
            lock, known = resolve(
                needs, targets, index, [(w.name, w.version) for w in lock.wheels] if lock else []
            )
        except NoWheel as lack:
            if index.compiled is None:
                raise
            report(f"Compiling wheels for {lack.target}")
            if not compile_missing(needs, lack.target, index.compiled):
                raise
    _fetch(lock.wheels, needs, targets, index, known, report)
    return lock


def fetch_locked(lock: Lock, needs: list[Need], target: Target, index: Index, report: Report) -> None:
    """Only the wheels of one of its targets."""
    own = [wheel.model_copy(update={"targets": [str(target)]}) for wheel in lock.wheels_for(target)]
    _fetch(own, needs, [target], index, [], report)


def _fetch(
    wanted: list[Wheel],
    needs: list[Need],
    targets: list[Target],
    index: Index,
    known: list[Download],
    report: Report,
) -> None:
    if missing := wheels.missing(wanted):
        report(f"Fetching {len(missing)} wheels")
        wheels.fetch(missing, needs, targets, index, known)
