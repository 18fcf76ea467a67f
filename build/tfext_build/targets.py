"""The platforms and Pythons that an archive can be built for."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass

from packaging import tags
from packaging.specifiers import SpecifierSet

from tfext.errors import quote, suggest
from tfext_build.errors import BuildError
from tfext_build.launcher import fit


@dataclass(frozen=True)
class Platform:
    system: str  # as platform.system() says
    machine: str  # as platform.machine() says
    uv_name: str


PLATFORMS = {
    "linux-x86_64": Platform("Linux", "x86_64", "x86_64-manylinux_{glibc}"),
    "linux-arm64": Platform("Linux", "aarch64", "aarch64-manylinux_{glibc}"),
    "alpine-x86_64": Platform("Linux", "x86_64", "x86_64-unknown-linux-musl"),
    "alpine-arm64": Platform("Linux", "aarch64", "aarch64-unknown-linux-musl"),
    "macos-arm64": Platform("Darwin", "arm64", "aarch64-apple-darwin"),
    "macos-x86_64": Platform("Darwin", "x86_64", "x86_64-apple-darwin"),
    "windows-x86_64": Platform("Windows", "AMD64", "x86_64-pc-windows-msvc"),
}
DEFAULT_PLATFORMS = ("linux-x86_64", "macos-arm64")
DEFAULT_PYTHONS = ("3.10", "3.11", "3.12", "3.13", "3.14", "3.15")
DEFAULT_GLIBC = "2.17"
GLIBC_FLOORS = (DEFAULT_GLIBC, "2.28", *(f"2.{minor}" for minor in range(31, 41)))  # those that uv knows
_OLDEST_MACOS = (13, 0)
_OLD_MANYLINUX = {17: "manylinux2014", 12: "manylinux2010", 5: "manylinux1"}


@dataclass(frozen=True)
class Target:
    platform: str
    python: str
    glibc: str | None = None

    def __str__(self) -> str:
        return f"{self.platform}/{self.python}"

    @property
    def uv_arguments(self) -> list[str]:
        name = PLATFORMS[self.platform].uv_name.format(glibc=(self.glibc or "").replace(".", "_"))
        return ["--python-platform", name, "--python-version", self.python]

    @property
    def markers(self) -> dict[str, str]:
        platform = PLATFORMS[self.platform]
        windows = platform.system == "Windows"
        return {
            "implementation_name": "cpython",
            "implementation_version": f"{self.python}.0",
            "os_name": "nt" if windows else "posix",
            "platform_machine": platform.machine,
            "platform_python_implementation": "CPython",
            "platform_release": "0",
            "platform_system": platform.system,
            "platform_version": "0",
            "python_full_version": f"{self.python}.0",
            "python_version": self.python,
            "sys_platform": "win32" if windows else platform.system.lower(),
        }

    @functools.cached_property
    def tag_ranks(self) -> dict[tags.Tag, int]:
        """The wheel tags that fit, best first."""
        version, abi = fit.numbers(self.python), "cp" + self.python.replace(".", "")
        platforms = self._platform_tags()
        fitting = [
            *tags.cpython_tags(version, [abi], platforms),
            *tags.compatible_tags(version, abi, platforms),
        ]
        return {tag: rank for rank, tag in enumerate(fitting)}

    def _platform_tags(self) -> list[str]:
        platform = PLATFORMS[self.platform]
        if platform.system == "Darwin":
            return list(tags.mac_platforms(_OLDEST_MACOS, platform.machine))
        if platform.system == "Windows":
            return ["win_amd64"]
        if not self.glibc:
            return [f"musllinux_1_{minor}_{platform.machine}" for minor in (2, 1, 0)]
        return [
            f"{name}_{platform.machine}"
            for minor in range(fit.numbers(self.glibc)[1], 4, -1)
            for name in (f"manylinux_2_{minor}", _OLD_MANYLINUX.get(minor))
            if name
        ]


def make_targets(platforms: Sequence[str], pythons: Sequence[str], glibc: str) -> list[Target]:
    for platform in platforms:
        if platform not in PLATFORMS:
            raise BuildError(f"Unknown target {quote(platform)}. {suggest(platform, PLATFORMS)}")
    if glibc not in GLIBC_FLOORS:
        raise BuildError(f"--glibc takes one of {', '.join(GLIBC_FLOORS)}.")
    return [
        Target(platform, python, glibc if platform.startswith("linux") else None)
        for platform in sorted(set(platforms))
        for python in sorted({check_python(python) for python in pythons}, key=fit.numbers)
    ]


def allows(requires_python: SpecifierSet, python: str) -> bool:
    """Whether a range holds the first or a late patch release of a version like "3.12"."""
    return f"{python}.0" in requires_python or f"{python}.99" in requires_python


def check_python(version: str) -> str:
    if not re.fullmatch(r"3\.[1-9]\d", version, re.ASCII):
        raise BuildError(
            f'Cannot build for Python {quote(version)}. Name a version from 3.10 on, like "3.12".'
        )
    return version


def host_target() -> Target:
    """The machine and interpreter that run tfext, with the highest glibc floor that they meet."""
    runner = fit.this_runner()
    if runner["platform"] not in PLATFORMS or runner["variant"]:
        raise BuildError(
            f"tfext cannot import source files on {runner['variant']} Python on {runner['platform']}. "
            "Use an ordinary CPython, or Dockerfile.build."
        )
    floors = [f for f in GLIBC_FLOORS if runner["glibc"] and fit.numbers(f) <= fit.numbers(runner["glibc"])]
    return Target(runner["platform"], runner["python"], floors[-1] if floors else None)
