"""Makes wheels for dependencies that publish none. Dockerfile.build has the tools for it."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tfext_build.errors import BuildError
from tfext_build.packages.requirements import Requirement
from tfext_build.targets import PLATFORMS, Target, host_target


def compile_missing(requirements: list[Requirement], target: Target, folder: Path) -> bool:
    """Whether any new wheel went into `folder`. Only pure Python can be built for another target."""
    host = host_target()
    python = sys.executable if host.python == target.python else shutil.which(f"python{target.python}")
    made = []
    with tempfile.TemporaryDirectory() as scratch:
        links = ["--find-links", str(folder)] if folder.is_dir() else []
        pip = [python or sys.executable, "-m", "pip", "wheel", "--prefer-binary", "--no-cache-dir", *links]
        log = _run(
            "Compiling failed.",
            *pip,
            "--wheel-dir",
            scratch,
            *(requirement.text for requirement in requirements),
        )
        for name in re.findall(r"Created wheel for \S+ filename=(\S+\.whl)", log):
            if name.endswith("-any.whl"):
                made.append(Path(scratch, name))
            elif python and host.platform == target.platform:
                made.append(_repair(Path(scratch, name), target))
        new = [wheel for wheel in made if not (folder / wheel.name).exists()]
        for wheel in new:
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(wheel, folder / wheel.name)
    return bool(new)


def _repair(wheel: Path, target: Target) -> Path:
    """Bundles the shared libraries that it links to, and gives it a portable tag."""
    if PLATFORMS[target.platform].system != "Linux":
        return wheel
    if not shutil.which("auditwheel"):
        raise BuildError(f"{wheel.name} needs auditwheel to become portable. Build with Dockerfile.build.")
    policy = f"manylinux_{target.glibc.replace('.', '_')}" if target.glibc else "musllinux_1_2"
    tag, repaired = f"{policy}_{PLATFORMS[target.platform].machine}", wheel.with_suffix("")
    failed = f"{wheel.name} cannot be made to fit {tag}. Use that base image, or raise --glibc."
    _run(failed, "auditwheel", "repair", "--plat", tag, "--wheel-dir", str(repaired), str(wheel))
    return next(repaired.glob("*.whl"))


def _run(failed: str, *command: str) -> str:
    done = subprocess.run(
        command,
        env={"SOURCE_DATE_EPOCH": "315532800", **os.environ},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if done.returncode:
        lines = [line.strip() for line in done.stdout.splitlines() if line.strip()]
        telling = [line for line in lines if "error" in line.lower()] or lines
        raise BuildError("\n".join([failed, *telling[-8:]]))
    return done.stdout
