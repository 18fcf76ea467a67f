"""Takes out of a wheel what no run can need, and records it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from email.message import Message
from email.parser import BytesHeaderParser

from tfext.catalog import families, requirements
from tfext.family import Family, Parts, Pruning
from tfext_build.files import File, Tree, read_tree
from tfext_build.inputs.sources import Input
from tfext_build.packages.lock import Wheel
from tfext_build.packages.requirements import Requirement, parse_requirements
from tfext_build.packages.wheels import folder_of

_LICENCE = re.compile(r"(?i)[^/]+\.dist-info/(licenses/.+|(licen[sc]e|copying|notice|authors)[^/]*)")
_INSTALLER_FILES = re.compile(
    r"\.lock|\.tfext-files|(bin|Scripts)/.*|[^/]+\.dist-info/(RECORD|INSTALLER|REQUESTED|direct_url.json|uv_.*)|.*\.pyc"
)
_FOR_EVERY_WHEEL = Pruning(
    lambda path: not _INSTALLER_FILES.fullmatch(path),
    ["Removed scripts, install records and the long description."],
)


@dataclass(frozen=True)
class Usage:
    """What an archive's code uses, which decides what pruning may take."""

    imports: set[str]
    is_built_ins_only: bool  # so no author's code, which might use anything, is in it
    made_pure: dict[str, str]  # wheels that lose their native code, each with a pattern for those files


@dataclass
class Pruned:
    files: Tree
    licences: Tree
    licence_name: str
    requires_python: str
    changes: list[str]


def find_usage(inputs: list[Input], wanted: list[Requirement]) -> Usage:
    imports = set[str]().union(*(source.imports for source in inputs))
    # Where only tfext's own code uses a package, it is known not to need the native part.
    is_all_ours = {r.recorded for r in wanted} <= {
        r.recorded for r in parse_requirements(requirements().values())
    }
    packages = {name.partition(".")[0] for name in imports}
    made_pure = {
        wheel: pattern
        for family in families()
        for wheel, pattern in family.optional_native.items()
        if is_all_ours and family.package in imports and not packages & family.requirements.keys()
    }
    return Usage(imports, is_all_ours and not any(source.is_file for source in inputs), made_pure)


def prune(wheel: Wheel, parts: Mapping[Family, Parts], usage: Usage) -> Pruned:
    folder = folder_of(wheel)
    prunings = [_FOR_EVERY_WHEEL]
    if native := usage.made_pure.get(wheel.name):
        prunings.append(
            Pruning(lambda path: not re.fullmatch(native, path), ["Removed its optional native code."])
        )
    if usage.is_built_ins_only and wheel.name == "tzdata":  # built-ins use only UTC and fixed offsets
        prunings.append(Pruning(lambda path: not path.startswith("tzdata/"), ["Removed the time zones."]))
    for family, chosen in parts.items():
        if is_data := wheel.name in chosen.data_only:
            prunings.append(_all_but_data(family.data_wheels[wheel.name]))
        is_theirs = is_data or wheel.name in family.sdk
        if is_theirs and (own := family.prune(wheel.name, folder, chosen.kept, usage.imports)):
            prunings.append(own)

    files = read_tree(folder, lambda path: all(pruning.keeps(path) for pruning in reversed(prunings)))
    for rewrite in (pruning.rewrite for pruning in prunings if pruning.rewrite):
        rewritten = rewrite({path: file.data for path, file in files.items()})
        files = {
            path: File(data, path in files and files[path].executable) for path, data in rewritten.items()
        }
    licences = {
        path.partition("/")[2].removeprefix("licenses/"): files.pop(path)
        for path in list(files)
        if _LICENCE.fullmatch(path)
    }
    path = next(path for path in files if re.fullmatch(r"[^/]+\.dist-info/METADATA", path))
    files[path] = File(re.split(rb"\r?\n\r?\n", files[path].data, maxsplit=1)[0] + b"\n")
    metadata = BytesHeaderParser().parsebytes(files[path].data)
    changes = [change for pruning in prunings for change in pruning.changes]
    return Pruned(files, licences, _licence_name(metadata), str(metadata.get("Requires-Python", "")), changes)


def _all_but_data(pattern: str) -> Pruning:
    kept = re.compile(rf"{pattern}|[^/]+\.dist-info/.*")
    return Pruning(lambda path: bool(kept.fullmatch(path)), ["Removed its code, and kept only data."])


def _licence_name(metadata: Message) -> str:
    classified = [
        str(c).rpartition(" :: ")[2]
        for c in metadata.get_all("Classifier", [])
        if str(c).startswith("License")
    ]
    declared = str(metadata.get("License", "")).strip()
    short = declared if len(declared) < 40 and "\n" not in declared else ""
    return str(metadata.get("License-Expression") or short or ", ".join(classified) or "not stated")
