"""Checks URLs, and tells their origins."""

import re
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from tfext.errors import SourceError

_PORTS = {"http": 80, "https": 443}


class Origin(NamedTuple):
    """Who a request goes to. Credentials are for one origin."""

    scheme: str
    host: str
    port: int

    @property
    def address(self) -> str:
        """HOST:PORT."""
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def name(self) -> str:
        """As a Host header has it."""
        return self.address.removesuffix(f":{_PORTS[self.scheme]}")


def origin_of(url: str, subject: str) -> Origin:
    """`subject` names the URL in the error, which does not quote it."""
    try:
        parts = urlsplit(url)
        host = parts.hostname or ""
        host = host if host.isascii() else host.encode("idna").decode()
        if re.fullmatch(r"[\w.:-]+", host) and not re.search(r"[\x00-\x1f\x7f]", url):
            usual_port = _PORTS[parts.scheme]
            return Origin(parts.scheme, host, parts.port or usual_port)
    except (ValueError, KeyError):
        pass
    raise SourceError(f"{subject} is not a valid URL. Write it like https://api.example.com/path.")


def request_target(url: str) -> str:
    """The path and the query, with whatever may not stand in a request percent-encoded."""
    parts = urlsplit(url)
    return quote((parts.path or "/") + (parts.query and f"?{parts.query}"), safe="%/?=&:@!$'()*+,;[]~")
