"""The Authorization header, from the environment."""

import os
import re

from tfext.errors import SourceError, keep_secret

_VARIABLES = ("FLY_ACCESS_TOKEN", "FLY_API_TOKEN")
_MACAROONS = ("fm1r_", "fm1a_", "fm2_")


def token_variable() -> str:
    for name in _VARIABLES:
        if os.environ.get(name, "").strip():
            return name
    raise SourceError(
        "No Fly.io token was found. Set FLY_API_TOKEN in the runner's environment.\n"
        "`fly tokens create readonly` makes one. It cannot go in the query, which Terraform stores."
    )


def authorization(*, rest: bool) -> str:
    name = token_variable()
    text = re.sub(r"(?i)^((Bearer|FlyV1)\s+)+", "", os.environ[name].strip())
    pieces = [piece.strip() for piece in text.split(",") if piece.strip()]
    keep_secret(*pieces)
    if not pieces or not all(re.fullmatch(r"[!-~]+", piece) for piece in pieces):
        raise SourceError(f"{name} holds spaces, line breaks or other text that no token has. Copy it again.")
    macaroons = [piece for piece in pieces if piece.startswith(_MACAROONS)]
    if not macaroons:
        return "Bearer " + ",".join(pieces)
    return "FlyV1 " + ",".join(macaroons if rest else pieces)
