"""When to send a request to AWS again."""

import threading
from typing import Any

from botocore.exceptions import SSLError
from botocore.retries import special, standard

from tfext.errors import debug
from tfext.listing.retries import THROTTLED, TRANSIENT, Attempts


class Retries:
    """Puts tfext's retry policy in place of botocore's, which gives up on throttling after a few attempts."""

    def __init__(self, cancelled: threading.Event) -> None:
        self._cancelled = cancelled
        self._adapter = standard.RetryEventAdapter()
        self._throttled = standard.ThrottledRetryableChecker()
        self._transient = [
            standard.TransientRetryableChecker(),
            standard.ModeledRetryableChecker(),
            special.RetryIDPCommunicationError(),  # STS could not reach a web identity's provider
            special.RetryDDBChecksumError(),
        ]

    def pause_before_retry(self, **event: Any) -> float | None:
        error, operation = event["caught_exception"], event["operation"]
        status = event["response"][0].status_code if event["response"] else None
        context = self._adapter.create_retry_context(**event)
        region = event["request_dict"]["context"].get("client_region")
        outcome = f"{status} {context.get_error_code() or ''}" if status else type(error).__name__
        debug(f"{operation.service_model.service_name} {operation.name} in {region}: {outcome}")

        if status == 429 or self._throttled.is_retryable(context):
            setback = THROTTLED
        elif any(checker.is_retryable(context) for checker in self._transient) and not _is_untrusted(error):
            setback = TRANSIENT
        else:
            return None
        attempts: Attempts = event["request_dict"]["context"].setdefault("tfext_attempts", Attempts())
        return None if self._cancelled.is_set() else attempts.pause_after(setback)


def _is_untrusted(error: object) -> bool:
    return isinstance(error, SSLError) and "CERTIFICATE" in str(error)
