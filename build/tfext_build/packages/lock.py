"""FILE.pyz.lock: the exact wheels of each target, with no URL."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, StringConstraints, ValidationError

from tfext.protocol.wire import decode_text
from tfext.version import VERSION
from tfext_build.errors import BuildError
from tfext_build.packages.requirements import Requirement
from tfext_build.targets import Target

FORMAT = 1
_Word = Annotated[str, StringConstraints(pattern=r"^\w[\w.+!-]*$")]
_Hash = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]


class Runtime(BaseModel):
    """The tarball of a standalone archive's Python."""

    file: _Word
    sha256: _Hash


class Wheel(BaseModel):
    name: _Word
    version: _Word
    file: _Word
    sha256: _Hash
    targets: list[str] = []

    def is_pure(self, made_pure: Collection[str]) -> bool:
        """Whether it fits every platform. `made_pure` names the wheels whose native code is pruned away."""
        return self.file.endswith("-any.whl") or self.name in made_pure


class Lock(BaseModel):
    format: int = FORMAT
    tfext: str = VERSION
    requirements: list[str]
    targets: list[str]
    glibc: str | None
    same_on_every_platform: bool
    runtimes: list[Runtime] = []
    wheels: list[Wheel]

    @property
    def pins(self) -> list[tuple[str, str]]:
        return [(wheel.name, wheel.version) for wheel in self.wheels]

    def is_pure(self, made_pure: Collection[str]) -> bool:
        return all(wheel.is_pure(made_pure) for wheel in self.wheels)

    def wheels_for(self, target: Target) -> list[Wheel]:
        return [wheel for wheel in self.wheels if str(target) in wheel.targets]

    def satisfies(self, requirements: list[Requirement], targets: list[Target]) -> bool:
        question = (
            [requirement.recorded for requirement in requirements],
            [str(target) for target in targets],
            glibc_of(targets),
        )
        return (self.requirements, self.targets, self.glibc) == question

    def encode(self) -> bytes:
        """One wheel to a line, so that an upgrade reads well as a diff."""
        head = {**self.model_dump(exclude={"wheels"}), "tfext": VERSION}
        lines = [f"  {json.dumps(key)}: {json.dumps(value)}," for key, value in head.items()]
        wheels = ",\n".join(f"    {json.dumps(wheel.model_dump())}" for wheel in self.wheels)
        return "\n".join(["{", *lines, '  "wheels": [', wheels, "  ]", "}", ""]).encode()


def glibc_of(targets: list[Target]) -> str | None:
    return next((target.glibc for target in targets if target.glibc), None)


def read_lock(path: Path) -> Lock | None:
    try:
        content = json.loads(decode_text(path.read_bytes()))
        if content["format"] > FORMAT:
            raise BuildError(f"{path} was written by a newer tfext ({content.get('tfext')}). Upgrade tfext.")
        return Lock.model_validate(content)
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError, ValidationError):
        raise BuildError(
            f"{path} is damaged, perhaps by a merge. Restore it from git, or renew it with --upgrade."
        ) from None
