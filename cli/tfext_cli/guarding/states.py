"""Where a configuration's local state files are, and which version of which state each holds."""

import contextlib
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tfext_cli.guarding.invocation import Invocation


class StateVersion(NamedTuple):
    lineage: str
    serial: int
    resources: int | None  # unknown if it is encrypted

    def continues(self, earlier: "StateVersion") -> bool:
        return self.lineage == earlier.lineage and self.serial >= earlier.serial


def state_version(data: bytes) -> StateVersion | None:
    """None if the data is not a whole state. Encrypted states have a lineage and a serial too."""
    try:
        state = json.loads(data)
        resources = state.get("resources")
        count = len(resources) if isinstance(resources, list) else None
        return StateVersion(str(state["lineage"]), int(state["serial"]), count)
    except (ValueError, KeyError, TypeError, AttributeError):
        return None


def read_if_present(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None


def state_files(invocation: Invocation, known: Sequence[str] = ()) -> list[str]:
    """Relative to the configuration, for every workspace, and those `known` even if they are gone.

    There are none with a remote backend.
    """
    folder = invocation.folder
    try:
        backend = json.loads(
            (folder / os.environ.get("TF_DATA_DIR", ".terraform") / "terraform.tfstate").read_bytes()
        )["backend"]
        if backend["type"] != "local":
            return []
        settings = dict(backend["config"])
    except (OSError, ValueError, KeyError, TypeError):
        settings = {}
    workspaces = folder / (settings.get("workspace_dir") or "terraform.tfstate.d")
    named = [
        invocation.flags.get("state"),
        invocation.flags.get("state-out"),
        settings.get("path") or "terraform.tfstate",
    ]
    paths = [*(folder / name for name in named if name), *workspaces.glob("*/terraform.tfstate")]
    former = [
        state for state in known if Path(state).parent.parent == Path(os.path.relpath(workspaces, folder))
    ]
    return sorted({*(os.path.relpath(path, folder) for path in paths), *former})


def room_to_save(folder: Path, states: Sequence[str]) -> int:
    """The bytes that the guard leaves free for Terraform: a state, its backup, and some growth."""
    largest = 0
    for state in states:
        with contextlib.suppress(OSError):
            largest = max(largest, (folder / state).stat().st_size)
    return 2 * largest + 65536
