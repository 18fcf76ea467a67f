"""How large and how long a run may be."""

import math
import time

from tfext.errors import SourceError

MIB = 1024 * 1024
QUERY_BYTES = 16 * MIB
RESULT_BYTES = 128 * MIB  # Terraform's own cap is 256 MiB for the query and the result together
NESTING = 64
DEFAULT_TIMEOUT = 300.0
_LONGEST_TIMEOUT = 7 * 24 * 3600

_deadline = math.inf


def parse_timeout(text: str | None, setting: str) -> float:
    try:
        seconds = float(text) if text else DEFAULT_TIMEOUT
    except ValueError:
        seconds = math.nan
    if not 0 < seconds <= _LONGEST_TIMEOUT:
        raise SourceError(f"{setting} takes a number of seconds above 0, up to {_LONGEST_TIMEOUT}.")
    return seconds


def set_deadline(seconds_from_now: float) -> None:
    global _deadline
    _deadline = time.monotonic() + seconds_from_now


def seconds_left() -> float:
    """For retries and socket timeouts, which can say more than the supervisor if they give up first."""
    return _deadline - time.monotonic()


def out_of_time(seconds: float, setting: str) -> SourceError:
    return SourceError(
        f"Did not finish within {seconds:g} seconds, so it was stopped.\n"
        f"If it needs longer, raise {setting}. TFEXT_DEBUG=1 shows what it was doing."
    )


def result_too_large() -> SourceError:
    return SourceError(
        f"The result is larger than {RESULT_BYTES // MIB} MiB, and Terraform would keep all of it in state.\n"
        "Filter it, or return less of each record (value_field keeps one field)."
    )


def out_of_resources() -> SourceError:
    return SourceError(
        "This runner allows no more processes, threads or memory.\n"
        "Raise its limits (ulimit -u and -v, or the container's), or lower Terraform's -parallelism."
    )
