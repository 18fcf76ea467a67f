"""Runs tasks on threads, and fails as soon as one does."""

import queue
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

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

    for _ in range(min(concurrency, len(inputs))):
        threading.Thread(target=work, daemon=True).start()
    done: dict[int, R] = {}
    try:
        for wanted in range(len(inputs)):
            while wanted not in done:
                index, result, error = outcomes.get()
                if error is not None:
                    raise error
                done[index] = result
            yield done.pop(wanted)
    except BaseException:
        cancelled.set()
        raise
