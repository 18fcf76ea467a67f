"""`.tfext-guard` in a configuration's folder: its lock, and the logs and outcomes of its runs."""

import fcntl
import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from tfext.errors import TfextError
from tfext_build.files import write_atomically

NAME = ".tfext-guard"
FORMAT = 1
_KEPT_RUNS = 10


def write_private(path: Path, data: bytes) -> None:
    write_atomically(path, data, 0o600)


def open_private(path: Path) -> IO[bytes]:
    return open(path, "ab", buffering=0, opener=lambda name, flags: os.open(name, flags, 0o600))


def try_lock(file: IO[bytes], kind: int = fcntl.LOCK_EX) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@dataclass(frozen=True)
class Run:
    path: Path

    @property
    def log(self) -> Path:
        return self.path / "log"

    @property
    def heartbeat(self) -> Path:
        """Locked for as long as the keeper lives."""
        return self.path / "keeper.lock"

    @property
    def stop_request(self) -> Path:
        return self.path / "stop"

    def is_running(self) -> bool:
        with open_private(self.heartbeat) as file:
            return not try_lock(file, fcntl.LOCK_SH)

    def read(self) -> dict[str, Any]:
        try:
            return dict(json.loads((self.path / "run.json").read_bytes()))
        except (OSError, ValueError):
            return {}

    def note(self, **facts: object) -> None:
        write_private(self.path / "run.json", json.dumps(self.read() | facts).encode())


class GuardFolder:
    def __init__(self, configuration: Path) -> None:
        self.configuration, self.path = configuration, configuration / NAME
        stamp = self.path / "format"
        if stamp.exists() and (text := stamp.read_text().strip()).isdecimal() and int(text) > FORMAT:
            raise TfextError(f"{self.path} has format {text}, which needs a newer tfext. Upgrade it.")

    def create(self) -> None:
        """Logs and snapshots hold secrets, so it is private, and git ignores it."""
        self.path.mkdir(0o700, exist_ok=True)
        if self.path.lstat().st_uid != os.geteuid() or self.path.is_symlink():
            raise TfextError(
                f"{self.path} is a link, or belongs to another user. Run as that user, or move it away."
            )
        self.path.chmod(0o700)
        for name, text in ((".gitignore", "*\n"), ("format", f"{FORMAT}\n")):
            if not (self.path / name).exists():
                write_private(self.path / name, text.encode())

    def lock(self, wait: bool = False) -> IO[bytes] | None:
        """Held until every copy of the file is closed. None if another guard has it."""
        file = open_private(self.path / "lock")
        if wait:
            fcntl.flock(file, fcntl.LOCK_EX)
        elif not try_lock(file):
            file.close()
            return None
        return file

    def runs(self) -> list[Run]:
        """Oldest first."""
        return [Run(path) for path in sorted(self.path.glob("runs/[0-9]*"))]

    def new_run(self) -> tuple[Run, IO[bytes]]:
        """With its heartbeat, locked before the run can be seen."""
        earlier = self.runs()
        draft = Run(self.path / "runs/new")
        for old in [*earlier[: 1 - _KEPT_RUNS], draft]:
            shutil.rmtree(old.path, ignore_errors=True)
        draft.path.mkdir(0o700, parents=True)
        open_private(draft.log).close()
        heartbeat = open_private(draft.heartbeat)
        try_lock(heartbeat)
        number = int(earlier[-1].path.name) + 1 if earlier else 1
        return Run(draft.path.rename(draft.path.with_name(f"{number:06}"))), heartbeat
