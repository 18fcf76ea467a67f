"""The Authorization header, from the environment."""

import os
import re

from tfext.errors import SourceError
from tfext.fly.macaroons import is_limited_to_apps
from tfext.redaction import keep_secret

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
    pieces, macaroons = _pieces(), _macaroons()
    if not macaroons:
        return "Bearer " + ",".join(pieces)
    return "FlyV1 " + ",".join(macaroons if rest else pieces)


def require_whole_organization() -> None:
    """Refuses a token for single apps, to which Fly.io shows those apps as if they were all."""
    if is_limited_to_apps(_macaroons()):
        raise SourceError(
            f"The token in {token_variable()} is for single apps, so Fly.io would hide the organization's others.\n"
            "Use a token for the organization: `fly tokens create readonly` makes one."
        )


def _macaroons() -> list[str]:
    return [piece for piece in _pieces() if piece.startswith(_MACAROONS)]


def _pieces() -> list[str]:
    name = token_variable()
    text = re.sub(r"(?i)^((Bearer|FlyV1)\s+)+", "", os.environ[name].strip())
    pieces = [piece.strip() for piece in text.split(",") if piece.strip()]
    keep_secret(*pieces)
    if not pieces or not all(re.fullmatch(r"[!-~]+", piece) for piece in pieces):
        raise SourceError(f"{name} holds spaces, line breaks or other text that no token has. Copy it again.")
    return pieces
