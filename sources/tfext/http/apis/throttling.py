"""Reads from a reply how long an API wants to be left alone."""

import re
import time

from tfext.http.client import retry_after, time_in
from tfext.http.transport import Reply

_PREFIXES = ("X-RateLimit", "X-Rate-Limit", "RateLimit")
_EPOCH_SECONDS, _EPOCH_MILLISECONDS = 1e9, 1e12  # a smaller number is a duration


def requested_pause(reply: Reply) -> float | None:
    """The seconds that Retry-After or a reset header asks for."""
    if "Retry-After" in reply.headers:
        return max(0, retry_after(reply))
    for prefix in _PREFIXES:
        text = reply.headers.get(f"{prefix}-Reset", "").strip()
        # With requests left, another limit was hit, and this one's reset may be an hour away.
        is_used_up = reply.headers.get(f"{prefix}-Remaining", "0").strip() == "0"
        if is_used_up and re.fullmatch(r"[0-9]{1,16}(\.[0-9]+)?", text):
            reset = float(text) / (1000 if float(text) >= _EPOCH_MILLISECONDS else 1)
            return max(0, reset - _servers_time(reply)) if reset >= _EPOCH_SECONDS else reset
    return None


def _servers_time(reply: Reply) -> float:
    """The runner's clock may be off."""
    return time_in(reply.headers.get("Date", "")) or time.time()
