"""Finds the packages that tfext needs for the sources in wheels, as it does for those in a file."""

from collections.abc import Iterable

from tfext import catalog
from tfext_build.files import read_tree
from tfext_build.inputs import own_modules
from tfext_build.inputs.sources import Input
from tfext_build.packages.lock import Lock, Wheel
from tfext_build.packages.requirements import Requirement, parse_requirements
from tfext_build.packages.wheels import folder_of


def needs_of_wheels(inputs: Iterable[Input], wheels: Iterable[Wheel]) -> set[Requirement]:
    """The wheels must be at hand."""
    if not _may_use_wheels(inputs):
        return set()
    one_of_each = {wheel.name: wheel for wheel in wheels}.values()
    trees = (read_tree(folder_of(wheel), lambda path: path.endswith(".py")) for wheel in one_of_each)
    modules = {
        name for tree in trees for name in own_modules.imports_in_wheel(tree) if own_modules.is_own(name)
    }
    return set(parse_requirements(own_modules.requirements_of(modules)))


def likely_needs(inputs: Iterable[Input], stored: Lock | None) -> set[Requirement]:
    """Those of the last build. Starting with them spares an unchanged build the index."""
    known = parse_requirements(catalog.requirements().values()) if _may_use_wheels(inputs) else []
    return {requirement for requirement in known if stored and requirement.recorded in stored.requirements}


def _may_use_wheels(inputs: Iterable[Input]) -> bool:
    return any(source.is_file and not source.is_script for source in inputs)
