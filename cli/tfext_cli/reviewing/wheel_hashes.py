"""The wheels that an archive's packages came from: in its manifest, or for older archives in its lock."""

from pathlib import Path

from tfext.errors import TfextError
from tfext.runtime.manifest import Manifest, Package, WheelFile
from tfext_build.packages.lock import Lock, read_lock

Wheels = list[WheelFile]
ByPackage = dict[tuple[str, str], Wheels]  # by name and version


class NoHashes(TfextError):
    """Says why neither the archive nor its lock gives the hashes."""


def runtime_platform(package: Package) -> str | None:
    """The platform, if this entry stands for a standalone archive's own Python."""
    name = package["name"]
    return name.removeprefix("python (").removesuffix(")") if name.startswith("python (") else None


def wheels_by_package(archive: Path, manifest: Manifest) -> ByPackage:
    # shiv's bootstrap is copied from the installed tfext, and so has no wheel.
    found = {
        (package["name"], package["version"]): package.get("wheels", [])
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
    if set(lock.pins) != found.keys() or not _is_of_same_build(lock, manifest):
        raise NoHashes(f"{path} is from another build")
    return {
        pin: wheels
        or [{"file": w.file, "sha256": w.sha256} for w in lock.wheels if (w.name, w.version) == pin]
        for pin, wheels in found.items()
    }


def _is_of_same_build(lock: Lock, manifest: Manifest) -> bool:
    """A lock of format 1 has no content id, so its targets must do."""
    if lock.content_id:
        return lock.content_id == manifest["id"]
    platforms, pythons = ({target.partition("/")[side] for target in lock.targets} for side in (0, 2))
    return pythons == set(manifest["pythons"]) and set(manifest["platforms"]) in ({"any"}, platforms)
