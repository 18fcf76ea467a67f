"""When to send a request again, and which replies only look like success."""

import contextlib
import json
import re
import threading
from typing import Any

from botocore.exceptions import SSLError
from botocore.parsers import ResponseParserError
from botocore.retries import standard

from tfext.errors import debug
from tfext.retrying import TRANSIENT_ATTEMPTS, next_pause

_WEB_PAGE = re.compile(rb"(?is)(\s|\xef\xbb\xbf|<\?xml[^>]*>|<!--[^>]*>)*<(!doctype )?html")


class Retries:
    """Replaces botocore's policy, which counts attempts. Throttling is retried while there is time."""

    def __init__(self, cancelled: threading.Event) -> None:
        self._cancelled = cancelled
        self._adapter = standard.RetryEventAdapter()
        self._throttled = standard.ThrottledRetryableChecker()
        self._transient = [standard.TransientRetryableChecker(), standard.ModeledRetryableChecker()]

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


def check_reply(operation_model: Any, response_dict: dict[str, Any], **_: Any) -> None:
    """botocore reads cut-off JSON, an empty body or a proxy's HTML page as a page with nothing on it."""
    output, body = operation_model.output_shape, response_dict["body"]
    status = response_dict["status_code"]
    if status >= 300 or output is None or not isinstance(body, bytes):
        return
    payload = output.members.get(output.serialization.get("payload"))
    if payload is not None and payload.type_name != "structure":
        return
    if not body.strip():
        if operation_model.http.get("responseCode") != 204 and _is_listing(operation_model):
            raise ResponseParserError("the reply was empty")
    elif _WEB_PAGE.match(body[:2048]):
        raise ResponseParserError("the reply was a web page, perhaps from a proxy")
    elif "json" in operation_model.service_model.resolved_protocol:
        with contextlib.suppress(ValueError):
            if isinstance(json.loads(body), dict) or payload is not None:
                return
        raise ResponseParserError("the reply was not complete JSON")


def _is_listing(operation: Any) -> bool:
    in_body = [
        member for member in operation.output_shape.members.values() if "location" not in member.serialization
    ]
    if operation.name.startswith(("List", "Describe")):
        return bool(in_body)
    is_read = operation.name.startswith(
        ("Get", "BatchGet", "Search", "Lookup", "Query", "Scan", "Select", "Filter")
    )
    return is_read and any(member.type_name == "list" for member in in_body)
