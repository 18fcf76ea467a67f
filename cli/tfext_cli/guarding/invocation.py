"""What a command line says about the Terraform or OpenTofu in it, which a wrapper like tfext tunnel may precede."""

import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tfext.errors import TfextError

_PROGRAM = re.compile(r"(terraform|tofu|terragrunt)([_-]?[\d.]+)?")
_WRAPPERS = ("env", "timeout", "nice", "nohup", "time")
_TAKE_VALUES = {
    "var",
    "var-file",
    "target",
    "target-file",
    "exclude",
    "exclude-file",
    "replace",
    "state",
    "state-out",
    "backup",
    "lock-timeout",
    "parallelism",
}


@dataclass
class Invocation:
    folder: Path = Path()
    subcommand: str = ""
    flags: dict[str, str] = field(default_factory=dict)
    arguments: list[str] = field(default_factory=list)

    def is_on(self, flag: str) -> bool:
        return self.flags.get(flag, "false").lower() not in ("false", "f", "0")


def read_invocation(program: Sequence[str]) -> Invocation:
    words = _arguments_of_terraform(program)
    found = Invocation()
    while words and words[0].startswith("-"):
        name, _, value = words.pop(0).lstrip("-").partition("=")
        found.folder = Path(value) if name == "chdir" else found.folder
    if not words:
        return found
    found.subcommand = words[0]
    rest = iter(
        [
            *_from_environment("TF_CLI_ARGS"),
            *_from_environment(f"TF_CLI_ARGS_{words[0].replace('-', '_')}"),
            *words[1:],
        ]
    )
    for word in rest:
        name, equals, value = word.lstrip("-").partition("=")
        if word.startswith("-"):
            found.flags[name] = value if equals else next(rest, "") if name in _TAKE_VALUES else "true"
        else:
            found.arguments.append(word)
    return found


def _arguments_of_terraform(program: Sequence[str]) -> list[str]:
    """Elsewhere on a command line, as in `make -C terraform apply`, the word may be a folder."""
    for position, word in enumerate(program):
        is_command = (
            position == 0 or program[position - 1] == "--" or os.path.basename(program[0]) in _WRAPPERS
        )
        if is_command and _PROGRAM.fullmatch(os.path.basename(word)):
            return list(program[position + 1 :])
    return []


def _from_environment(variable: str) -> list[str]:
    try:
        return shlex.split(os.environ.get(variable, ""))
    except ValueError:  # Terraform will say so
        return []


def refuse_prompts(invocation: Invocation) -> None:
    """The command must outlive the terminal, so it cannot read from it."""
    name = invocation.subcommand
    if invocation.flags.keys() & {"help", "h"}:
        return
    if name in ("apply", "destroy") and not (invocation.is_on("auto-approve") or invocation.arguments):
        fix = "Save a plan with `plan -out=FILE`, read it, and guard `apply FILE`. Or add -auto-approve."
    elif name in ("console", "login") or (name == "force-unlock" and not invocation.is_on("force")):
        fix = "Run it without the guard."
    else:
        return
    raise TfextError(f"`{name}` would ask a question, and a guarded command has no terminal.\n{fix}")
