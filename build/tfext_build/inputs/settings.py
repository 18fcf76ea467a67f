"""What to build: one archive's settings, from flags or from tfext.toml."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from tfext_build.targets import DEFAULT_GLIBC


@dataclass(frozen=True)
class Settings:
    output: Path
    sources: tuple[str, ...]
    folder: Path = Path()  # where relative sources and requirements start
    targets: tuple[str, ...] = ()
    pythons: tuple[str, ...] = ()
    requirements: tuple[str, ...] = ()
    aws_services: tuple[str, ...] = ()
    modules: bool = False
    glibc: str = DEFAULT_GLIBC
    wheels: Path | None = None
    compile: Path | None = None
    xz: bool = True
    bytecode: tuple[str, ...] = ()
    standalone: bool = False
    python_runtimes: tuple[str, ...] = ()

    PATHS: ClassVar = ("output", "wheels", "compile")

    @property
    def lock_path(self) -> Path:
        return self.output.with_name(self.output.name + ".lock")
