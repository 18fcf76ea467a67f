"""Shows a run's log as it grows, and how the run ended."""

import contextlib
import os
import select
import time
from collections.abc import Callable

from tfext.errors import printable
from tfext_cli.guarding.folder import Run


def tell(message: str) -> None:
    """Safe in a signal handler, and when the terminal is gone."""
    with contextlib.suppress(OSError):
        os.write(2, f"tfext guard: {printable(message)}\n".encode(errors="backslashreplace"))


def follow(run: Run, on_closed: Callable[[], None]) -> None:
    """Returns when the run has ended. `on_closed` is called once if nobody reads stdout any more."""
    reader = select.poll()
    reader.register(1, 0)  # errors and hang-ups only, which show even while there is nothing to write
    is_open = True
    with run.log.open("rb") as log:
        while True:
            was_running = run.is_running()
            if is_open:
                try:
                    while data := log.read(65536):
                        _write(data)
                    is_open = not any(
                        events & (select.POLLERR | select.POLLHUP) for _, events in reader.poll(0)
                    )
                except OSError:
                    is_open = False
                if not is_open and was_running:
                    on_closed()
            if not was_running:
                return
            time.sleep(0.05)


def _write(data: bytes) -> None:
    while data:
        try:
            data = data[os.write(1, data) :]
        except BlockingIOError:  # some CI runners hand over a pipe that does not block
            select.select([], [1], [])


def outcome(run: Run) -> tuple[int, str]:
    facts = run.read()
    if "status" not in facts:
        return 1, (
            f"The guard was killed, so how the command ended is not known. "
            f"It may still run, as process {facts.get('pid', 'unknown')}. If the state is damaged, use tfext guard --restore."
        )
    how = (
        "was forced to stop"
        if facts.get("forced")
        else "was interrupted once"
        if facts.get("interrupted")
        else "ran to its end"
    )
    return facts["status"], f"The command {how}, and exited with status {facts['status']}."
