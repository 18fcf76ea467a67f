"""One JSON request to Fly.io, paced and retried."""

import contextlib
import functools
import http.client
import itertools
import json
import os
import ssl
import time
import urllib.error
import urllib.request
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from email.message import Message
from typing import Any
from urllib.parse import urlsplit

from tfext.errors import SourceError, debug, shorten
from tfext.fly.tokens import authorization, token_variable
from tfext.listing.retries import TRANSIENT_ATTEMPTS, socket_timeout, wait_to_retry
from tfext.redaction import redact
from tfext.version import VERSION

_BURST = 3  # then one request a second, for each action


@dataclass
class Reply:
    status: int
    headers: Message
    body: Any  # NOT_JSON if it was not

    def failure(self, action: str, problem: str, fix: str) -> SourceError:
        request = f" (fly-request-id {id})" if (id := self.headers.get("fly-request-id")) else ""
        return SourceError(
            f"{action} failed: {shorten(redact(' '.join(problem.split())), 300)}{request}\n{fix}"
        )


NOT_JSON = object()


class _SameOrigin(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, req: Any, fp: Any, code: int, msg: str, headers: Any, newurl: str) -> Any:
        if urlsplit(newurl)[:2] != urlsplit(req.full_url)[:2]:
            return None  # urllib would take the token along
        return urllib.request.Request(newurl, req.data, req.headers)

    def http_error_308(
        self, req: Any, fp: Any, code: int, msg: str, headers: Any
    ) -> Any:  # missing before 3.11
        return self.http_error_302(req, fp, code, msg, headers)


class Transport:
    def __init__(self) -> None:
        self._opener = urllib.request.build_opener(_SameOrigin, urllib.request.HTTPSHandler(context=_trust()))
        self._paid_until: dict[str, float] = defaultdict(float)

    def send(
        self,
        action: str,
        url: str,
        payload: object = None,
        is_transient: Callable[[Any], bool] = lambda _: False,
    ) -> Reply:
        """A reply with status 200 and JSON in it. `action` names the request in messages."""
        headers = {
            "Authorization": authorization(rest=payload is None),
            "Content-Type": "application/json",
            "User-Agent": f"tfext/{VERSION}",
        }
        network_failures = 0
        for attempt in itertools.count(1):
            self._pace(action)
            try:
                reply = self._once(
                    urllib.request.Request(url, json.dumps(payload).encode() if payload else None, headers)
                )
            except (ValueError, http.client.InvalidURL):  # their text repeats the URL, password and all
                raise SourceError(
                    f"{action} failed: a proxy variable or base URL is not a valid URL. Correct it."
                ) from None
            except (OSError, http.client.HTTPException) as error:
                network_failures += 1
                reason = getattr(error, "reason", error)
                if isinstance(reason, ssl.SSLCertVerificationError):
                    raise SourceError(
                        f"{action} failed: {reason}\nBehind a corporate CA, set SSL_CERT_FILE to its certificate file."
                    ) from None
                if network_failures < TRANSIENT_ATTEMPTS and wait_to_retry(attempt):
                    continue
                raise SourceError(
                    f"{action} failed: {type(reason).__name__} from {urlsplit(url).hostname}: {reason}\n"
                    "Check this runner's network and its proxy settings."
                ) from None
            debug(f"{action}: {reply.status}")
            is_busy = reply.status == 429 or reply.status >= 500 or is_transient(reply.body)
            if not (is_busy and wait_to_retry(attempt, reply.headers.get("Retry-After"))):
                break
        if reply.status != 200 or reply.body is NOT_JSON:
            raise _explain(action, reply)
        return reply

    def _pace(self, action: str) -> None:
        self._paid_until[action] = max(self._paid_until[action], time.monotonic()) + 1
        time.sleep(max(0, self._paid_until[action] - _BURST - time.monotonic()))

    def _once(self, request: urllib.request.Request) -> Reply:
        try:
            response = self._opener.open(request, timeout=socket_timeout())
        except urllib.error.HTTPError as error:
            response = error
        with response:
            data, body = response.read(), NOT_JSON
        with contextlib.suppress(ValueError):
            body = json.loads(data)
        return Reply(response.status, response.headers, body)


@functools.cache
def _trust() -> ssl.SSLContext:
    context = ssl.create_default_context()
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # new in 3.13, and many corporate CAs fail it
    if not os.environ.get("SSL_CERT_FILE"):
        import certifi  # slim images and python.org's builds for macOS have no certificates of their own

        context.load_verify_locations(certifi.where())
    return context


def _explain(action: str, reply: Reply) -> SourceError:
    body = reply.body if isinstance(reply.body, dict) else {}
    said = (
        body.get("error")
        or body.get("errors")
        or ("the reply was not JSON" if reply.body is NOT_JSON else "")
    )
    if reply.status in (401, 403):
        fix = f"Check that the token in {token_variable()} is current, and may read this app or organization."
    elif reply.status == 404:
        fix = "Check the name of the app or organization."
    elif 300 <= reply.status < 400:
        said, fix = (
            "a redirect to another host, or in a loop",
            "The token was not sent on. Check any proxy or base URL.",
        )
    elif reply.status == 429 or reply.status >= 500:
        fix = "Waiting any longer would pass the deadline. Run again, or raise timeout_seconds."
        said = f"{said} (Retry-After: {wait})" if (wait := reply.headers.get("Retry-After")) else said
    else:
        fix = "Check the query, and any proxy or base URL."
    return reply.failure(action, f"status {reply.status}: {said}".rstrip(": "), fix)
