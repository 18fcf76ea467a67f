"""Tells positions that name an item from those that count items, and so shift when the list changes."""

import base64
import re

from tfext.http.paging.links import parameters_of

_CURSOR_PARAMETER = r"(?i).*(after|cursor|token|marker)\]?|last|since|continue"


def is_numbered_cursor(cursor: str) -> bool:
    """Whether it is a number, plain or in base64 as in Relay's arrayconnection:49."""
    try:
        decoded = base64.urlsafe_b64decode(cursor + "==")
    except ValueError:
        decoded = b""
    return cursor.isdecimal() or bool(re.fullmatch(rb"(\w+:)?\d+", decoded))


def is_numbered_link(url: str, next_url: str) -> bool:
    """A link counts as numbered unless it moves a parameter that is known to hold a cursor."""
    before = parameters_of(url)
    return not any(
        value != before.get(name) and re.fullmatch(_CURSOR_PARAMETER, name) and not is_numbered_cursor(value)
        for name, value in parameters_of(next_url).items()
    )
