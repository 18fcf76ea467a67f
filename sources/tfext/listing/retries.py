"""How long to wait before trying again, within the deadline."""

import random
import time

from tfext import limits

TRANSIENT_ATTEMPTS = 4  # as for a dropped connection; throttling is retried until the deadline
_LONGEST_PAUSE = 10
_MARGIN_SECONDS = 1  # time to report the cause before the supervisor ends the run


def next_pause(attempts: int, at_least: float = 0) -> float | None:
    """None if there is no time for another try."""
    pause = max(at_least, random.uniform(0.5, 1) * min(_LONGEST_PAUSE, 0.2 * 2.0 ** min(attempts, 10)))
    return None if pause + _MARGIN_SECONDS > limits.seconds_left() else pause


def wait_to_retry(attempts: int, retry_after: str | None = None) -> bool:
    """False, at once, if there is no time. `retry_after` is the HTTP header."""
    pause = next_pause(attempts, int(retry_after) if retry_after and retry_after.isdecimal() else 0)
    time.sleep(pause or 0)
    return pause is not None


def socket_timeout() -> float:
    """A socket timeout short enough for a silent server to be retried and named before the deadline."""
    return max(1.0, min(60.0, limits.seconds_left() / 6))
