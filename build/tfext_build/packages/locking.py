"""Locks an archive's packages. One that needs no native code is locked for more than was asked."""

from collections.abc import Collection

from tfext.errors import join_names
from tfext_build.inputs.coverage import Coverage
from tfext_build.packages.index import Index
from tfext_build.packages.install import Report, install
from tfext_build.packages.lock import Lock
from tfext_build.packages.requirements import Requirement
from tfext_build.packages.resolve import NoWheel, resolve
from tfext_build.targets import Target


def lock_packages(
    requirements: list[Requirement],
    coverage: Coverage,
    made_pure: Collection[str],
    index: Index,
    stored: Lock | None,
    report: Report,
) -> tuple[Lock, list[Target]]:
    """The lock, with its wheels at hand, and its targets. `made_pure` names wheels that lose their native code."""
    for targets in (coverage.everywhere, coverage.more_pythons, coverage.asked):
        if stored and stored.satisfies(requirements, targets):
            return install(requirements, targets, index, stored, report), targets
    lock, targets = install(requirements, coverage.asked, index, stored, report), coverage.asked
    for wider in (coverage.more_pythons, coverage.everywhere):
        is_everywhere_already = wider is coverage.everywhere and lock.same_on_every_platform
        if wider != targets and lock.is_pure(made_pure) and not is_everywhere_already:
            # Packages that only the wider targets need keep their stored versions too.
            others = [pin for pin in (stored.pins if stored else []) if pin[0] not in dict(lock.pins)]
            try:
                widened, _ = resolve(requirements, wider, index, [*lock.pins, *others])
            except NoWheel:
                continue
            if widened.is_pure(made_pure) and {*lock.pins} <= {*widened.pins}:
                lock, targets = install(requirements, wider, index, widened, report), wider
    return lock, targets


def notes_on_versions(lock: Lock) -> list[str]:
    """Names each package whose version depends on the target, since two runners may then give two answers."""
    targets: dict[str, dict[str, list[str]]] = {}
    for wheel in lock.wheels:
        targets.setdefault(wheel.name, {}).setdefault(wheel.version, []).extend(wheel.targets)
    return [
        f"{name} differs between targets: "
        + "; ".join(f"{version} on {join_names(names, 2)}" for version, names in by_version.items())
        + ". If they must agree, require one version, or narrow --target and --python."
        for name, by_version in targets.items()
        if len(by_version) > 1
    ]
