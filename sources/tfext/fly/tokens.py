"""Fly.io's token, from the environment."""

import os
import re

from tfext.errors import SourceError
from tfext.fly.macaroons import is_limited_to_apps
from tfext.http.authorization import checked_token, first_set

_MACAROONS = ("fm1r_", "fm1a_", "fm2_")


def token_variable() -> str:
    if name := first_set("FLY_ACCESS_TOKEN", "FLY_API_TOKEN"):
        return name
    raise SourceError(
        "No Fly.io token was found. Set FLY_API_TOKEN in the runner's environment.\n"
        "`fly tokens create readonly` makes one. It cannot go in the query, which Terraform stores."
    )


def authorization(*, rest: bool) -> str:
    """The Authorization header. The REST API takes only the macaroons of a token that has any."""
    if macaroons := _macaroons():
        return "FlyV1 " + ",".join(macaroons if rest else _pieces())
    return "Bearer " + ",".join(_pieces())


def is_for_single_apps() -> bool:
    return is_limited_to_apps(_macaroons())


def _macaroons() -> list[str]:
    return [piece for piece in _pieces() if piece.startswith(_MACAROONS)]


def _pieces() -> list[str]:
    name = token_variable()
    text = re.sub(r"(?i)^((Bearer|FlyV1)\s+)+", "", os.environ[name].strip())
    return [
        checked_token(piece, name) for piece in [piece for piece in text.split(",") if piece.strip()] or [""]
    ]
