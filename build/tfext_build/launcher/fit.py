"""What this runner is, and which part of an archive fits it."""

import os
import sys

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401

    from tfext.runtime.manifest import Manifest  # noqa: F401

_CS_GNU_LIBC_VERSION = 2  # Python 2.7 has no name for it
_CPUS = {"amd64": "x86_64", "aarch64": "arm64"}


def this_runner(thorough=False):
    # type: (bool) -> dict[str, Any]
    """Only a `thorough` look tries lzma, which a warm start does not need."""
    system, glibc = sys.platform, None  # type: str, str | None
    if sys.platform == "win32":
        system = "windows"
        cpu = "arm64" if "ARM64" in sys.version else "x86_64"
    else:
        cpu = os.uname()[4].lower()
    if system == "darwin":
        system = "macos"
    elif system.startswith("linux"):
        glibc = _glibc()
        system = "linux" if glibc else "alpine"
    name = getattr(getattr(sys, "implementation", None), "name", "cpython")
    variant = "" if name == "cpython" else name
    if "t" in getattr(sys, "abiflags", "") or "free-threading" in sys.version:
        variant = "free-threaded"
    return {
        "platform": system + "-" + _CPUS.get(cpu, cpu) + ("" if sys.maxsize > 2**32 else "-32bit"),
        "python": "%d.%d" % sys.version_info[:2],
        "variant": variant,
        "glibc": glibc,
        "lzma": not thorough or _has_lzma(),
    }


def _glibc():
    # type: () -> str | None
    # platform.libc_ver() reads the executable, and does not identify musl.
    try:
        return (os.confstr(_CS_GNU_LIBC_VERSION) or "").split()[1]
    except (ValueError, OSError, IndexError):
        return None


def _has_lzma():
    # type: () -> bool
    try:
        __import__("lzma")
    except ImportError:
        return False
    return True


def numbers(version):
    # type: (str) -> list[int]
    return [int(part) for part in version.split(".")[:2]]


def listed_python(manifest, python):
    # type: (Manifest, str) -> str
    """The Python in the manifest whose files this one uses, or "" if there is none."""
    if python in manifest["pythons"]:
        return python
    newest, last = manifest["pythons"][-1], manifest.get("later_pythons")
    if last and numbers(newest) < numbers(python) and (last == "all" or numbers(python) <= numbers(last)):
        return newest
    return ""


def obstacle(manifest, runner):
    # type: (Manifest, dict[str, Any]) -> str | None
    """Why the archive cannot run there, in one word."""
    platforms = manifest["platforms"]
    part = platforms.get("any") or platforms.get(runner["platform"])
    if part is None:
        return "platform"
    if part["glibc"] and numbers(runner["glibc"]) < numbers(part["glibc"]):
        return "glibc"
    if not listed_python(manifest, runner["python"]):
        return "python"
    if runner["variant"] and part["native"]:
        return "variant"
    if part["xz"] and not runner["lzma"]:
        return "lzma"
    return None


def choose_target(manifest, runner):
    # type: (Manifest, dict[str, Any]) -> tuple[str, str] | None
    if obstacle(manifest, runner):
        return None
    return "any" if "any" in manifest["platforms"] else runner["platform"], listed_python(
        manifest, runner["python"]
    )
