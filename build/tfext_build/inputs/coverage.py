"""Which platforms and Pythons a build is for."""

from dataclasses import dataclass

from tfext_build.errors import BuildError
from tfext_build.inputs import scan
from tfext_build.inputs.settings import Settings
from tfext_build.inputs.sources import Input
from tfext_build.launcher import fit
from tfext_build.targets import DEFAULT_PLATFORMS, DEFAULT_PYTHONS, PLATFORMS, Target, allows, make_targets


@dataclass(frozen=True)
class Coverage:
    asked: list[Target]
    # What it covers instead if no package is native: more Pythons, and then every platform as well.
    more_pythons: list[Target]
    everywhere: list[Target]
    is_open_ended: bool  # no flag rules out Pythons after the newest that tfext knows


def choose_coverage(settings: Settings, inputs: list[Input], carried: list[Target]) -> Coverage:
    """`carried` has the platform and Python of each runtime in a standalone archive."""
    allowed = [python for python in DEFAULT_PYTHONS if not _refusing(inputs, python)]
    platforms = [*settings.targets, *(target.platform for target in carried)] or DEFAULT_PLATFORMS
    pythons = [target.python for target in carried] or settings.pythons or allowed or DEFAULT_PYTHONS
    asked = make_targets(platforms, pythons, settings.glibc)
    for target in asked:
        if source := _refusing(inputs, target.python):
            raise BuildError(
                f"{source.location} requires Python {source.requires_python}, which leaves out "
                f"{target.python}. Change requires-python or --python."
            )
    for version in settings.bytecode:
        if version not in pythons:
            raise BuildError(
                f"--bytecode {version} names a Python that the archive is not for. Add --python {version}."
            )
    _check_syntax(inputs, asked[0].python)
    if carried:  # there --python chooses the one to carry, and a runner's own may be any
        pythons = [*pythons, *(python for python in allowed if _parses(inputs, python))]
    return Coverage(
        asked,
        make_targets(platforms, pythons, settings.glibc),
        make_targets(list(PLATFORMS), pythons, settings.glibc),
        is_open_ended=bool(carried) or not settings.pythons,
    )


def _refusing(inputs: list[Input], python: str) -> Input | None:
    return next((source for source in inputs if not allows(source.requires_python, python)), None)


def _check_syntax(inputs: list[Input], python: str) -> None:
    for path in (path for source in inputs for path in source.imported_files):
        scan.parse(path, oldest_python=fit.numbers(python)[1])


def _parses(inputs: list[Input], python: str) -> bool:
    try:
        _check_syntax(inputs, python)
    except BuildError:
        return False
    return True
