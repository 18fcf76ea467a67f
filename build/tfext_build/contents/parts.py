"""Asks each family which parts of its SDK an archive keeps."""

from tfext.catalog import families
from tfext.family import Family, Parts, Program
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
        chosen[family] = family.choose_parts(programs, set(settings.parts.get(key, ())), wheels)
    return chosen
