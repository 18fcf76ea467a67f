"""The one policy for trying a request again, within the deadline."""

import random
import time
from typing import NamedTuple

from tfext import limits

_TRANSIENT_ATTEMPTS = 4
_LONGEST_PAUSE = 10
_MARGIN_SECONDS = 1  # time to report the cause before the supervisor ends the run


class Setback(NamedTuple):
    """Why a request may succeed later. A family says which replies are which."""

    is_throttling: bool  # retried until the deadline; anything else gets four attempts
    at_least: float = 0  # the pause that the server asked for


THROTTLED, TRANSIENT = Setback(is_throttling=True), Setback(is_throttling=False)


class Attempts:
    """Counts the setbacks of one request."""

    def __init__(self) -> None:
        self.count = 0
        self._transient = 0  # counted apart, or a long throttled request could not survive one reset
        self._sent = time.monotonic()

    def pause_after(self, setback: Setback) -> float | None:
        """How long to wait before the next attempt, or None to give up."""
        self.count += 1
        self._transient += not setback.is_throttling
        if not setback.is_throttling and self._transient >= _TRANSIENT_ATTEMPTS:
            return None
        doublings = min(self.count if setback.is_throttling else self._transient, 10)
        pause = max(setback.at_least, random.uniform(0.5, 1) * min(_LONGEST_PAUSE, 0.2 * 2.0**doublings))
        duration, self._sent = (
            time.monotonic() - self._sent,
            time.monotonic() + pause,
        )  # the next may take as long
        return None if pause + duration + _MARGIN_SECONDS > limits.seconds_left() else pause


def socket_timeout() -> float:
    """Short enough for a silent server to be retried and named before the deadline."""
    return max(1.0, min(60.0, limits.seconds_left() / 6))
