"""Asks the metadata server for the token of this machine's service account.

google-auth needs `requests` for this. The shared client would follow HTTP_PROXY, which must never see the token.
"""

import contextlib
import http.client
import json
import os
import time
from urllib.parse import urlencode

from tfext.errors import SourceError, excerpt
from tfext.gcp.credentials.identity import SCOPES, Token
from tfext.listing.retries import TRANSIENT, Attempts

_PATH = "/computeMetadata/v1/instance/service-accounts/default/token?" + urlencode(
    {"scopes": ",".join(SCOPES)}
)
_TIMEOUT_SECONDS = 3
_MOST_BYTES = 65536


def metadata_token() -> Token:
    host = os.environ.get("GCE_METADATA_HOST", "").strip() or "metadata.google.internal"
    attempts = Attempts("Asking the metadata server for a token")
    while isinstance(answer := _ask(host), str):
        if (pause := attempts.end(answer, TRANSIENT)) is None:
            raise _no_credentials(answer)
        time.sleep(pause)
        attempts.begin()
    attempts.end("200", None)
    return answer


def _ask(host: str) -> Token | str:
    """The token, or a reason that may pass."""
    try:
        with contextlib.closing(http.client.HTTPConnection(host, timeout=_TIMEOUT_SECONDS)) as connection:
            connection.request("GET", _PATH, headers={"Metadata-Flavor": "Google"})
            with connection.getresponse() as reply:
                data = reply.read(_MOST_BYTES)
    except (OSError, ValueError, http.client.HTTPException) as error:
        return f"cannot be reached ({excerpt(error, 100)})"
    if reply.status == 429 or reply.status >= 500:
        return f"answers with status {reply.status}"
    if reply.status == 200 and reply.headers.get("Metadata-Flavor") == "Google":
        with contextlib.suppress(ValueError, KeyError, TypeError):
            body = json.loads(data)
            return Token(str(body["access_token"]), float(body["expires_in"]))
    raise _no_credentials(f"gave no token (status {reply.status})")


def _no_credentials(reason: str) -> SourceError:
    return SourceError(
        f"Found no Google credentials, and the metadata server {reason}.\n"
        "Set GOOGLE_CREDENTIALS or GOOGLE_OAUTH_ACCESS_TOKEN, or run: gcloud auth application-default login\n"
        "A program cannot see the credentials in the provider block."
    )
