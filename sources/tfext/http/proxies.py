"""Checks a proxy's URL before a library parses it, since their errors quote it, password and all."""

import re

from tfext.errors import SourceError

_PROXY = (
    r"(?i)([a-z][a-z0-9]*://)?([^\x00-\x20/?#\[\]]*@)?([\w.-]+|\[[0-9a-f:.]+\])(?::([0-9]{0,5}))?(/[^@\s]*)?"
)


def checked_proxy(url: str, origin: str) -> str:
    """The URL with a scheme. `origin` names the setting that it came from."""
    found = re.fullmatch(_PROXY, url.strip())
    if not found or int(found[4] or 0) > 65535:
        raise SourceError(
            f"{origin} is not a valid URL. Write it as http://USER:PASSWORD@HOST:PORT.\n"
            "In the user and the password, write # as %23, / as %2F, ? as %3F, [ as %5B, ] as %5D and a space as %20."
        )
    return found[0] if found[1] else f"http://{found[0]}"
