"""Copies of each local state file as it last parsed. Terraform rewrites the file in place."""

import contextlib
import fcntl
import json
import os
import time
from pathlib import Path
from urllib.parse import quote, unquote

from tfext.errors import TfextError, listing
from tfext_cli.guarding.folder import GuardFolder, write_private
from tfext_cli.guarding.invocation import Invocation

_KEPT = 10


def state_files(invocation: Invocation) -> list[str]:
    """Relative to the configuration, for every workspace. None with a remote backend."""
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
    workspaces = (folder / (settings.get("workspace_dir") or "terraform.tfstate.d")).glob(
        "*/terraform.tfstate"
    )
    named = [
        invocation.flags.get("state"),
        invocation.flags.get("state-out"),
        settings.get("path") or "terraform.tfstate",
    ]
    return sorted(
        {os.path.relpath(path, folder) for path in [*(folder / name for name in named if name), *workspaces]}
    )


def parses(data: bytes) -> bool:
    try:
        state = json.loads(data)
    except ValueError:
        return False
    return (
        isinstance(state, dict) and {"serial", "lineage"} <= state.keys()
    )  # encrypted states have these too


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


class Snapshots:
    def __init__(self, folder: GuardFolder) -> None:
        self._root, self._configuration = folder.path / "snapshots", folder.configuration
        self._seen: dict[str, tuple[int, int]] = {}

    def of(self, state: str) -> list[Path]:
        """Oldest first."""
        return sorted((self._root / quote(state, safe="")).glob("[0-9]*.tfstate"))

    def take(self, states: list[str]) -> None:
        for state in states:
            with contextlib.suppress(FileNotFoundError):
                status = (self._configuration / state).stat()
                # A file that was just written may change again within the same tick of its clock.
                if self._seen.get(state) != (mark := (status.st_mtime_ns, status.st_size)):
                    self._keep(state, (self._configuration / state).read_bytes())
                    if time.time() - status.st_mtime > 2:
                        self._seen[state] = mark

    def _keep(self, state: str, data: bytes) -> None:
        earlier = self.of(state)
        if (not earlier or earlier[-1].read_bytes() != data) and parses(data):
            number = int(earlier[-1].stem) + 1 if earlier else 1
            write_private(self._root / quote(state, safe="") / f"{number:06}.tfstate", data)
            for old in earlier[: 1 - _KEPT]:
                old.unlink()

    def damaged(self, states: list[str]) -> list[str]:
        """Those with a snapshot whose file does not parse. Terraform takes an empty file for an empty state."""
        found = ((state, _read(self._configuration / state)) for state in states if self.of(state))
        return [state for state, data in found if data is not None and not parses(data)]

    def choose(self, named: Path | None) -> Path:
        states = sorted(unquote(path.name) for path in self._root.glob("*") if self.of(unquote(path.name)))
        if not states:
            raise TfextError(
                "There is no snapshot here. Run this in the folder of the guarded configuration."
            )
        if named:
            if named.resolve() not in [path.resolve() for state in states for path in self.of(state)]:
                raise TfextError(f"{named} is not a snapshot. Name a file below {self._root}.")
            return named.resolve()
        lost = self.damaged(states) or [
            state for state in states if not (self._configuration / state).exists()
        ]
        if len(lost) == 1:
            return self.of(lost[0])[-1]
        newest = "\n".join(f"  {self.of(state)[-1]}" for state in (lost or states)[:6])
        problem = (
            f"Several states need restoring: {listing(lost, 4)}."
            if lost
            else "The state parses, so it was left alone."
        )
        raise TfextError(f"{problem}\nTo put one back, name it after --restore. The newest:\n{newest}")

    def restore(self, snapshot: Path) -> tuple[Path, Path | None]:
        """Returns the state file, and where its old content is kept."""
        state, data = self._configuration / unquote(snapshot.parent.name), snapshot.read_bytes()
        if not parses(data):
            raise TfextError(f"{snapshot} is damaged too. Name an earlier one after --restore.")
        kept = None
        with contextlib.ExitStack() as stack:
            if state.exists():
                file = stack.enter_context(state.open("r+b"))
                try:
                    fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)  # the lock that Terraform takes
                except OSError:
                    raise TfextError(f"Terraform is using {state}. Wait until it has ended.") from None
                kept = state.with_name(
                    f"{state.name}.damaged-{time.strftime('%Y%m%dT%H%M%S')}-{os.urandom(2).hex()}"
                )
                write_private(kept, file.read())
            write_private(state, data)
        return state, kept
