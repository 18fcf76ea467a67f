"""The wheels that an archive's packages came from: in its manifest, or for older archives in its lock."""

from pathlib import Path
from typing import Any, cast

from tfext.errors import TfextError
from tfext.runtime.manifest import Manifest, Package
from tfext_build.packages.lock import Lock, read_lock

Wheels = list[dict[str, str]]  # each has a "file" and a "sha256"
ByPackage = dict[tuple[str, str], Wheels]  # by name and version


class NoHashes(TfextError):
    """Says why neither the archive nor its lock gives the hashes."""


def recorded_wheels(package: Package) -> Wheels:
    return list(cast("dict[str, Any]", package).get("wheels", []))


def runtime_platform(package: Package) -> str | None:
    """The platform, if this entry stands for a standalone archive's own Python."""
    name = package["name"]
    return name.removeprefix("python (").removesuffix(")") if name.startswith("python (") else None


def wheels_by_package(archive: Path, manifest: Manifest) -> ByPackage:
    # shiv's bootstrap is copied from the installed tfext, and so has no wheel.
    found = {
        (package["name"], package["version"]): recorded_wheels(package)
        for package in manifest["packages"]
        if not runtime_platform(package) and "licenses/shiv/LICENSE" not in package["license_files"]
    }
    if all(found.values()):
        return found
    path = archive.with_name(f"{archive.name}.lock")
    try:
        lock = read_lock(path)
    except TfextError:
        raise NoHashes(f"{path} cannot be read") from None
    if lock is None:
        raise NoHashes(f"there is no {path}")
    if set(lock.pins) != found.keys() or not _has_same_targets(lock, manifest):
        raise NoHashes(f"{path} is from another build")
    return {
        pin: wheels
        or [{"file": w.file, "sha256": w.sha256} for w in lock.wheels if (w.name, w.version) == pin]
        for pin, wheels in found.items()
    }


def _has_same_targets(lock: Lock, manifest: Manifest) -> bool:
    platforms, pythons = ({target.partition("/")[side] for target in lock.targets} for side in (0, 2))
    return pythons == set(manifest["pythons"]) and set(manifest["platforms"]) in ({"any"}, platforms)
