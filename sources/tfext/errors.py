"""The errors that people read, and how text gets into them safely."""

import os
from collections.abc import Iterable

from tfext.redaction import redact

MAX_LINES = 10
_MAX_LINE_LENGTH = 600


class TfextError(Exception):
    """A failure whose message already names the cause and the fix."""


class SourceError(TfextError):
    """Raise this in a source to fail with a message and no traceback."""


def debugging() -> bool:
    return os.environ.get("TFEXT_DEBUG", "").lower() not in ("", "0", "false", "no")


def debug(line: str) -> None:
    if debugging():
        os.write(2, f"tfext: {redact(line)}\n".encode(errors="backslashreplace"))


def note(line: str) -> None:
    """Tells the person at `tfext run` something about a result that is not a failure. Terraform hides it."""
    os.write(2, f"Note: {redact(line)}\n".encode(errors="backslashreplace"))


def printable(text: str) -> str:
    """The text with control characters spelled out, so that it cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 3] + "..."


def excerpt(said: object, length: int) -> str:
    """What a server or a program said, on one line and with no secret."""
    return shorten(" ".join(redact(str(said)).split()), length)


def quote(text: object) -> str:
    # Redacting first, because a secret that was cut short would no longer be recognised.
    return '"' + printable(shorten(redact(str(text)), 160)) + '"'


def format_error(message: str) -> str:
    """At most ten printable lines with no secret."""
    lines = [line.rstrip().expandtabs(4) for line in redact(message).split("\n") if line.strip()]
    if len(lines) > MAX_LINES:
        lines[MAX_LINES - 2 : -1] = [f"... and {len(lines) - MAX_LINES + 1} more lines"]
    return "\n".join(printable(shorten(line, _MAX_LINE_LENGTH)) for line in lines)


def suggest(wrong: str, names: Iterable[str]) -> str:
    """A sentence offering the nearest name, or else the first few."""
    import difflib

    by_folded = {name.lower(): name for name in sorted(names)}
    if near := difflib.get_close_matches(wrong[:200].lower(), by_folded, n=1):
        return f"Did you mean {quote(by_folded[near[0]])}?"
    if not by_folded:
        return "There are none to choose from."
    return f"Choose from: {join_names(by_folded.values(), 16)}."


def join_names(names: Iterable[str], most: int = 8) -> str:
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
