"""Reads pages to the end, and splits what must be asked for in batches."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from tfext.errors import SourceError

Page = TypeVar("Page")
Position = TypeVar("Position")


def follow_pages(
    read: Callable[[Position], tuple[Page, Position | None]], first: Position, action: str
) -> Iterator[Page]:
    """Every page, as it is read.

    `read` takes a position, such as a token or a URL, and returns its page and the next position. It returns None
    for that only on the API's own sign of the end. `action` names the listing in the message for a loop.
    """
    position: Position | None = first
    seen = set()
    while position is not None:
        if repr(position) in seen:
            raise SourceError(
                f"{action} failed: the server repeated a paging token, so the list cannot be completed. Run again."
            )
        seen.add(repr(position))
        page, position = read(position)
        yield page


def batches(names: list[str], size: int) -> Iterator[list[str]]:
    return (names[start : start + size] for start in range(0, len(names), size))
