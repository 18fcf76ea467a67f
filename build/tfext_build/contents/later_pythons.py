"""Whether an archive also runs on Pythons after those that it lists."""

import contextlib
from collections.abc import Collection

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import parse_wheel_filename

from tfext_build.contents.trees import Trees
from tfext_build.inputs.sources import Input
from tfext_build.launcher import fit
from tfext_build.packages.lock import Lock
from tfext_build.targets import DEFAULT_PYTHONS, allows

_LAST_MINOR = 99


def later_pythons(inputs: list[Input], lock: Lock, trees: Trees, made_pure: Collection[str]) -> str | None:
    """The word all, the last one that fits, or None. They get the files of the newest Python that tfext knows."""
    newest = DEFAULT_PYTHONS[-1]
    targets = [target for target in trees.by_target if target.python == newest]
    if not targets or any(".cpython-" in path for source in inputs for path in source.files):
        return None
    ranges = [source.requires_python for source in inputs]
    for wheel in (wheel for target in targets for wheel in lock.wheels_for(target)):
        tags = parse_wheel_filename(wheel.file)[3]
        if wheel.name not in made_pure and not any(
            t.abi == "abi3" or t.interpreter.startswith("py") for t in tags
        ):
            return None
        with contextlib.suppress(InvalidSpecifier):  # as installers ignore it
            ranges.append(SpecifierSet(trees.pruned[wheel.file].requires_python))
    last = None
    for minor in range(fit.numbers(newest)[1] + 1, _LAST_MINOR + 1):
        if not all(allows(allowed, f"3.{minor}") for allowed in ranges):
            return last
        last = f"3.{minor}"
    return "all"
