"""Runs uv against the package index that the user has set up, for uv or for pip."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from uv import find_uv_bin

from tfext.errors import debug, quote
from tfext_build.errors import BuildError
from tfext_build.packages.pip_to_uv import follow_pip


class UvFailed(BuildError):
    @property
    def found_no_solution(self) -> bool:
        return "No solution found" in str(self)


class Index:
    """`wheels` replaces the index with a folder. `compiled` adds one, for wheels that are made here."""

    def __init__(self, wheels: Path | None = None, compiled: Path | None = None) -> None:
        if wheels and not wheels.is_dir():
            raise BuildError(f"The wheel folder {quote(wheels)} does not exist.")
        self.wheels = wheels
        self.compiled = compiled

    def uv(self, command: str, *arguments: str | Path) -> None:
        with tempfile.TemporaryDirectory(prefix="tfext-index-") as scratch:
            environment, options = self._settings(Path(scratch))
            self._run(command, arguments, environment, options)

    def _settings(self, scratch: Path) -> tuple[dict[str, str], list[str]]:
        if self.wheels:
            return dict(os.environ), ["--no-index", "--offline", "--find-links", str(self.wheels.absolute())]
        return follow_pip(scratch)

    def _run(
        self, command: str, arguments: tuple[str | Path, ...], environment: dict[str, str], options: list[str]
    ) -> None:
        if self.compiled and self.compiled.is_dir():
            # As flags, all of them, because one flag would replace the variable's folders.
            for place in [str(self.compiled.absolute()), *environment.get("UV_FIND_LINKS", "").split(",")]:
                options += ["--find-links", place] if place else []
        fixed = ["--quiet", "--color", "never", "--no-python-downloads", "--python", sys.executable]
        debug(f"uv pip {command} {' '.join(map(str, arguments))}")
        done = subprocess.run(
            [find_uv_bin(), "pip", command, *fixed, "--only-binary", ":all:", *options, *arguments],
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
        if done.returncode:
            lines = [line.strip() for line in done.stderr.splitlines() if line.strip()]
            raise UvFailed("\n".join(line for line in lines if "`--no-build`" not in line))
