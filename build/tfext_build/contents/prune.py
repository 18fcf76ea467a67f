"""Takes out of a wheel what no run can need, and records it."""

import re
from dataclasses import dataclass, field
from email.parser import BytesHeaderParser

from tfext.aws.packaging import models
from tfext_build.files import File, Tree, read_tree
from tfext_build.packages.lock import Wheel
from tfext_build.packages.wheels import folder_of

_LICENCE = re.compile(r"(?i)[^/]+\.dist-info/(licenses/.+|(licen[sc]e|copying|notice|authors)[^/]*)")
_INSTALLER_FILES = re.compile(
    r"\.lock|\.tfext-files|(bin|Scripts)/.*|[^/]+\.dist-info/(RECORD|INSTALLER|REQUESTED|direct_url.json|uv_.*)|.*\.pyc"
)
# Only where all the code is tfext's own, since an author's might import these.
_UNUSED_BY_BUILT_INS = {
    "pydantic": r"pydantic/(v1/.*|mypy\.py)",
    "pydantic-core": r".*\.pyi",
    "pyyaml": r"yaml/_yaml\..*",  # its C parser, which safe_load does not use
    "tzdata": r"tzdata/.*",
}


@dataclass
class Pruned:
    files: Tree
    licences: Tree
    licence_name: str
    changes: list[str] = field(default_factory=list)


def available_services(botocore: Wheel) -> set[str]:
    return {path.name for path in (folder_of(botocore) / "botocore/data").iterdir() if path.is_dir()}


def prune(wheel: Wheel, services: set[str] | None, authored: bool, helpers: bool) -> Pruned:
    """`services` is None to keep every AWS service. `helpers` says that the archive holds tfext.aws."""
    folder = folder_of(wheel)
    unused = None if authored else _UNUSED_BY_BUILT_INS.get(wheel.name)
    is_aws = wheel.name in ("botocore", "boto3")
    kept = models.newest_models(folder / wheel.name / "data", services) if is_aws else set()

    def wanted(path: str) -> bool:
        if _INSTALLER_FILES.fullmatch(path) or (unused and re.fullmatch(unused, path)):
            return False
        parts = path.split("/")
        if is_aws and parts[1:2] == ["data"] and len(parts) > 3:
            return "/".join(parts[2:4]) in kept and not parts[-1].startswith("examples")
        return not (is_aws and parts[1:2] == ["examples"])

    files = read_tree(folder, wanted)
    licences = {
        path.partition("/")[2].removeprefix("licenses/"): files.pop(path)
        for path in list(files)
        if _LICENCE.fullmatch(path)
    }
    metadata = next(path for path in files if re.fullmatch(r"[^/]+\.dist-info/METADATA", path))
    headers = re.split(rb"\r?\n\r?\n", files[metadata].data, maxsplit=1)[0] + b"\n"
    files[metadata] = File(headers)
    pruned = Pruned(files, licences, _licence_name(headers))
    pruned.changes.append("Removed scripts, install records and the long description.")
    if unused:
        pruned.changes.append(f"Removed unused files: {unused}")
    if is_aws:
        pruned.changes.append("Removed examples, old API versions and the data of services not in use.")
    if wheel.name == "botocore" and helpers:
        files |= models.helper_models(folder / "botocore/data")
        pruned.changes.append("Added excerpts of the EC2 and Organizations models.")
    if wheel.name == "botocore" and services is not None:
        pruned.files = models.minify(files)
        pruned.changes.append("Removed documentation and white space from the JSON data.")
    return pruned


def _licence_name(headers: bytes) -> str:
    metadata = BytesHeaderParser().parsebytes(headers)
    classified = [
        str(c).rpartition(" :: ")[2]
        for c in metadata.get_all("Classifier", [])
        if str(c).startswith("License")
    ]
    declared = str(metadata.get("License", "")).strip()
    short = declared if len(declared) < 40 and "\n" not in declared else ""
    return str(metadata.get("License-Expression") or short or ", ".join(classified) or "not stated")
