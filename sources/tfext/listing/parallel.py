"""Runs tasks on threads, and fails as soon as one does."""

import queue
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from tfext.errors import SourceError

_OUT_OF_MEMORY = "This runner ran out of memory while reading in parallel. Lower concurrency in the query."

T = TypeVar("T")
R = TypeVar("R")


def in_parallel(
    task: Callable[[T], R], inputs: Sequence[T], concurrency: int, cancelled: threading.Event
) -> Iterator[R]:
    """Results in the order of `inputs`. Unlike an executor's, these threads cannot hold up a failure."""
    if len(inputs) == 1:
        yield task(inputs[0])
        return
    waiting = deque(enumerate(inputs))
    outcomes: queue.SimpleQueue[tuple[int, Any, BaseException | None]] = queue.SimpleQueue()

    def work() -> None:
        while not cancelled.is_set():
            try:
                index, item = waiting.popleft()
            except IndexError:
                return
            try:
                outcomes.put((index, task(item), None))
            except BaseException as error:
                outcomes.put((index, None, error))

    if not _start_threads(work, min(concurrency, len(inputs))):
        yield from map(task, inputs)
        return
    done: dict[int, R] = {}
    try:
        for wanted in range(len(inputs)):
            while wanted not in done:
                index, result, error = outcomes.get()
                if isinstance(error, MemoryError):
                    raise SourceError(_OUT_OF_MEMORY) from error
                if error is not None:
                    raise error
                done[index] = result
            yield done.pop(wanted)
    except BaseException:
        cancelled.set()
        raise


def _start_threads(work: Callable[[], None], wanted: int) -> int:
    """Starts as many as the runner's limits allow, and returns how many."""
    for started in range(wanted):
        try:
            threading.Thread(target=work, daemon=True).start()
        except (RuntimeError, MemoryError):
            return started
    return wanted
