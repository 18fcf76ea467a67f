"""An identity, and its access token."""

import math
import threading
import time
from collections.abc import Callable
from typing import NamedTuple

from tfext.http.authorization import checked_token

# The provider's own.
SCOPES = ["https://www.googleapis.com/auth/cloud-platform", "https://www.googleapis.com/auth/userinfo.email"]
_RENEWAL_SECONDS = 300


class Token(NamedTuple):
    text: str
    seconds: float = math.inf  # for which it is valid


class Identity:
    """Fetches a token when first asked, and again before it expires. `name` stands for it in messages."""

    def __init__(self, name: str, fetch: Callable[[], Token]) -> None:
        self.name, self._fetch = name, fetch
        self._lock = threading.Lock()
        self._text, self._renew_at = "", -math.inf
        self._failure: Exception | None = None

    def token(self) -> str:
        with self._lock:
            if self._failure:  # or every waiting thread would try the bad credentials again
                raise self._failure
            if time.monotonic() >= self._renew_at:
                try:
                    token = self._fetch()
                    self._text = checked_token(token.text, f"The token of {self.name}")
                except Exception as error:
                    self._failure = error
                    raise
                self._renew_at = time.monotonic() + token.seconds - min(_RENEWAL_SECONDS, token.seconds / 2)
            return self._text
