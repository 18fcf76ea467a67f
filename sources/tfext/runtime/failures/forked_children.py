"""Carries the unread failures of forked children, such as a pool's workers, to the process that answers."""

import json
import os
from collections.abc import Callable


class ForkedChildren:
    """Children append to a file in memory as things happen, since a pool may kill them without warning."""

    def __init__(self) -> None:
        self._owner, self._log = 0, -1
        self._reported: set[int] = set()

    def start_listening(self) -> None:
        if hasattr(os, "memfd_create"):  # elsewhere, multiprocessing does not fork
            if self._log >= 0:
                os.close(self._log)
            try:
                self._owner, self._log = os.getpid(), os.memfd_create("tfext-failures")
            except OSError:  # some sandboxes refuse the call
                self._log = -1

    def report(self, worker: object, describe: Callable[[], str]) -> None:
        if self._log >= 0 and os.getpid() != self._owner:
            import fcntl

            fcntl.fcntl(self._log, fcntl.F_SETFL, os.O_APPEND)
            self._reported.add(id(worker))
            self._append(worker, describe())

    def retract(self, worker: object) -> None:
        if id(worker) in self._reported:
            self._append(worker, None)

    def _append(self, worker: object, message: str | None) -> None:
        os.write(self._log, json.dumps([f"{os.getpid()} {id(worker)}", message]).encode() + b"\n")

    def first_failure(self) -> str | None:
        lines = os.pread(self._log, os.fstat(self._log).st_size, 0).splitlines() if self._log >= 0 else []
        latest: dict[str, str | None] = dict(map(json.loads, lines))
        return next(filter(None, latest.values()), None)
