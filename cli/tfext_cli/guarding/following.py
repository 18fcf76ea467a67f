"""Shows a run's output as it comes, to the caller who started it or to one who attaches."""

import contextlib
import os
import select
import time
from collections.abc import Callable, Iterable, Iterator
from typing import IO

from tfext.errors import printable
from tfext_cli.guarding.folder import NO_SPACE, Run
from tfext_cli.guarding.recorder import LOG_LENGTH

_PIECE = 65536
_POLL_SECONDS = 0.05


def tell(message: str) -> None:
    """Writes a line to stderr. Safe in a signal handler, and when the terminal is gone."""
    with contextlib.suppress(OSError):
        os.write(2, f"tfext guard: {printable(message)}\n".encode(errors="backslashreplace"))


def live_output(log: IO[bytes], overflow: int) -> Iterator[bytes]:
    """Yields the log, and then what the keeper sends instead of logging it. A piece is empty while it waits."""
    position = 0
    while True:
        # Read first, then look: the keeper sends the length before the log can grow past it.
        piece = os.pread(log.fileno(), _PIECE, position)
        if select.select([overflow], [], [], 0 if piece else _POLL_SECONDS)[0]:
            break
        position += len(piece)
        yield piece
    header = os.read(overflow, LOG_LENGTH.size)  # empty if the keeper was killed
    log.seek(position)
    yield from _read_up_to(log, LOG_LENGTH.unpack(header)[0] if header else _length(log))
    while True:
        if not select.select([overflow], [], [], _POLL_SECONDS)[0]:
            yield b""
        elif piece := os.read(overflow, _PIECE):
            yield piece
        else:
            return


def recorded_output(run: Run) -> Iterator[bytes]:
    """Yields the log until the run has ended, and then any rest of it. A piece is empty while it waits."""
    with run.log.open("rb") as log:
        while run.is_running():
            yield from _read_up_to(log, _length(log))
            yield b""
            time.sleep(_POLL_SECONDS)
        yield from _read_up_to(log, _length(log))
    if path := run.log_rest():
        with path.open("rb") as rest:
            yield from _read_up_to(rest, _length(rest))


def _length(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def _read_up_to(file: IO[bytes], end: int) -> Iterator[bytes]:
    while piece := file.read(max(0, min(_PIECE, end - file.tell()))):
        yield piece


def show(output: Iterable[bytes], on_closed: Callable[[], None]) -> bool:
    """Copies to stdout, and returns whether all of it arrived. Calls `on_closed` once if nobody reads any more."""
    reader = select.poll()
    reader.register(1, 0)  # errors and hang-ups only, which show even while there is nothing to write
    is_open = is_whole = True
    for piece in output:
        if not is_open:
            is_whole = is_whole and not piece
            continue
        try:
            _write(piece)
            is_open = not any(events & (select.POLLERR | select.POLLHUP) for _, events in reader.poll(0))
        except OSError as error:
            is_open = error.errno in NO_SPACE  # the caller is still there, and Terraform would go on too
            if is_open and is_whole:
                tell(
                    f"Cannot write to stdout: {error.strerror}. tfext guard --attach shows the output again."
                )
            is_whole = False
        if not is_open:
            on_closed()
    return is_open and is_whole


def _write(data: bytes) -> None:
    while data:
        try:
            data = data[os.write(1, data) :]
        except BlockingIOError:  # some CI runners hand over a pipe that does not block
            select.select([], [1], [])
