"""Reads requirements.txt files, in the format that pip documents."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tfext.errors import quote
from tfext.protocol.wire import decode_text
from tfext_build.errors import BuildError
from tfext_build.packages.lock import Wheel
from tfext_build.packages.requirements import Requirement, parse_requirements

_OPTION = re.compile(r"(--[\w-]+|-\w)[\s=]*(.*)")
_HASH = re.compile(r"\s+--hash[\s=]+(\w+):(\w+)")
_ALWAYS_SO = ("--require-hashes", "--only-binary", "--prefer-binary")  # a build locks wheels by their hashes
# A file cannot choose these for a build. They are accepted when the variable says the same.
_VARIABLES = {
    "-i": "PIP_INDEX_URL",
    "--index-url": "PIP_INDEX_URL",
    "--extra-index-url": "PIP_EXTRA_INDEX_URL",
    "-f": "PIP_FIND_LINKS",
    "--find-links": "PIP_FIND_LINKS",
    "--trusted-host": "PIP_TRUSTED_HOST",
    "-c": "UV_CONSTRAINT",
    "--constraint": "UV_CONSTRAINT",
}


@dataclass
class Listed:
    """What some requirements files ask for."""

    requirements: list[Requirement] = field(default_factory=list)
    hashes: dict[str, set[str]] = field(default_factory=dict)  # the SHA-256s that each package may have

    def check_hashes(self, wheels: Iterable[Wheel]) -> None:
        for wheel in wheels:
            if wheel.name in self.hashes and wheel.sha256 not in self.hashes[wheel.name]:
                raise BuildError(
                    f"{wheel.file} has none of the hashes that the requirements file gives for {wheel.name}.\n"
                    f"If you trust that file, add --hash=sha256:{wheel.sha256}"
                )


def read_requirement_files(paths: Iterable[Path]) -> Listed:
    listed, waiting, seen = Listed(), list(paths), set()
    for path in waiting:
        if (real := os.path.realpath(path)) in seen:
            continue
        seen.add(real)
        for number, line in _lines(path):
            try:
                if not (option := _OPTION.fullmatch(line)):
                    _add(listed, line, path.parent)
                elif option[1] in ("-r", "--requirement"):
                    waiting.append(path.parent / option[2].strip("\"'"))
                else:
                    _check_option(option[1], option[2].strip("\"'"))
            except BuildError as error:
                raise BuildError(f"{path}:{number}: {error}") from None
    return listed


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    """Each logical line with its number: continuations joined, comments gone and ${VARIABLES} filled in."""
    try:
        text = decode_text(path.read_bytes())
    except OSError as error:
        raise BuildError(f"Cannot read the requirements file {quote(path)}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        raise BuildError(f"{path} is not UTF-8 at byte {error.start}. Save it as UTF-8.") from None
    pending: list[str] = []
    for number, line in enumerate([*text.splitlines(), ""], 1):
        line = re.sub(r"(^|\s)#.*", "", line).rstrip()
        pending.append(line.removesuffix("\\"))
        if not line.endswith("\\"):
            if whole := "".join(pending).strip():
                yield (
                    number + 1 - len(pending),
                    re.sub(r"\$\{(\w+)\}", lambda m: os.environ.get(m[1], m[0]), whole),
                )
            pending = []


def _add(listed: Listed, line: str, folder: Path) -> None:
    text = _HASH.sub("", line)
    if text.endswith(".whl") and (Path.cwd() / text).is_file() and not (folder / text).is_file():
        folder = Path()  # where pip would look
    (requirement,) = parse_requirements([text], folder)
    if requirement.name == "tfext":  # it is copied in, and a package of that name on an index is not this one
        return
    listed.requirements.append(requirement)
    for algorithm, value in _HASH.findall(line):
        allowed = listed.hashes.setdefault(requirement.name, set())
        if algorithm == "sha256":
            allowed.add(value.lower())


def _check_option(name: str, value: str) -> None:
    if variable := _VARIABLES.get(name):
        if value.rstrip("/") not in [word.rstrip("/") for word in os.environ.get(variable, "").split()]:
            raise BuildError(
                f"tfext does not take {name} from a file. Set {variable} to the same value, or remove the line."
            )
    elif name in ("-e", "--editable"):
        raise BuildError(
            f"{name} names source code, and an archive holds only wheels. Make one with `pip wheel`."
        )
    elif name not in _ALWAYS_SO:
        raise BuildError(f"tfext does not follow the option {quote(name)}. Remove the line.")
