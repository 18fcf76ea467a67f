"""When to send a request to AWS again."""

import threading
from typing import Any

from botocore.exceptions import SSLError
from botocore.retries import special, standard

from tfext.errors import debug
from tfext.listing.retries import TRANSIENT_ATTEMPTS, next_pause


class Retries:
    """Replaces botocore's policy, which counts attempts. Throttling is retried while there is time."""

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
            attempts = event["attempts"]
        else:
            # Counted apart from throttling, or a long throttled call could not survive one reset.
            notes = event["request_dict"]["context"]
            notes["tfext_failures"] = attempts = notes.get("tfext_failures", 0) + 1
            if isinstance(error, SSLError) and "CERTIFICATE" in str(error):
                return None
            if attempts >= TRANSIENT_ATTEMPTS or not any(c.is_retryable(context) for c in self._transient):
                return None
        return None if self._cancelled.is_set() else next_pause(attempts)
