"""Takes tokens from the environment, and checks them before a library can quote them."""

import os
import re

from tfext.errors import SourceError
from tfext.redaction import keep_secret


def first_set(*variables: str) -> str | None:
    """The name of the first of these environment variables that holds more than white space."""
    return next((name for name in variables if os.environ.get(name, "").strip()), None)


def checked_token(token: str, origin: str, advice: str = "") -> str:
    """The token without the white space around it, hidden from now on. `origin` says where it came from."""
    keep_secret(token)
    if not re.fullmatch(r"[!-~]+", token := token.strip()):
        raise SourceError(
            f"{origin} holds spaces, line breaks or other text that no token has. Copy it again.{advice}"
        )
    return token
