"""Asks each family which parts of its SDK an archive keeps."""

import contextlib
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from tfext.catalog import families
from tfext.family import DATA_EXTRA, Family, Parts, Program
from tfext_build.inputs.settings import Settings
from tfext_build.inputs.sources import Input
from tfext_build.packages.lock import Lock
from tfext_build.packages.wheels import folder_of


def choose_parts(settings: Settings, inputs: list[Input], lock: Lock) -> dict[Family, Parts]:
    wheels = [(wheel.name, folder_of(wheel)) for wheel in lock.wheels]
    chosen = {}
    for family in families():
        key = family.parts_setting.attribute if family.parts_setting else ""
        programs = [
            Program(list(source.modules.values()), source.imports, set(source.parts.get(key, ())))
            for source in inputs
        ]
        parts = family.choose_parts(programs, set(settings.parts.get(key, ())), wheels)
        data_only = frozenset(name for name in family.data_wheels if _is_only_data(name, lock, wheels))
        chosen[family] = parts._replace(data_only=data_only)
    return chosen


def _is_only_data(name: str, lock: Lock, wheels: list[tuple[str, Path]]) -> bool:
    """Whether a wheel was locked for its data, and neither a program nor another wheel needs its code."""
    asked = [r for r in map(Requirement, lock.requirements) if canonicalize_name(r.name) == name]
    if not asked or any(DATA_EXTRA not in requirement.extras for requirement in asked):
        return False
    needs = [(wheel, need) for wheel, folder in wheels for need in _dependencies(folder)]
    is_named = any(canonicalize_name(need.name) == name for wheel, need in needs if wheel != name)
    # Another wheel may name it in an extra that nobody chose. Then its own dependencies are not locked.
    own = {canonicalize_name(need.name) for wheel, need in needs if wheel == name and not need.marker}
    return not (is_named and own <= {wheel for wheel, _ in wheels})


def _dependencies(folder: Path) -> Iterator[Requirement]:
    for distribution in metadata.distributions(path=[str(folder)]):
        for text in distribution.requires or []:
            with contextlib.suppress(InvalidRequirement):  # old wheels have some that uv forgives
                yield Requirement(text)
