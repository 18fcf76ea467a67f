"""Reads a list until its pages are known to add up, however it changes meanwhile."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from tfext.errors import SourceError, debug
from tfext.http.apis.presets import Cap
from tfext.listing.expressions import Expression

MOST_PASSES = 5
_encode = json.JSONEncoder(sort_keys=True).encode


class Page(NamedTuple):
    rows: list[Any]  # as the API counts them
    items: list[Any]  # what the query picks from the rows; the same list unless it filters or projects
    total: int | None
    next_is_numbered: bool
    explain: Callable[[], str] = lambda: ""  # lines that may help if the page is a repeat


class Listing(NamedTuple):
    action: str  # names it in messages
    read_pages: Callable[[], Iterable[Page]]
    keep: Callable[[list[Any]], Iterable[Any]]  # what to hold on to of a page's items
    key: Expression | None
    cap: Cap | None


class Pass(NamedTuple):
    """One reading of every page."""

    kept: list[Any]
    identities: Counter[bytes]
    evidence: Counter[bytes] | set[bytes]  # what the next pass must match
    may_have_shifted: bool
    problem: str | None


def read_whole(listing: Listing) -> Pass:
    """The first pass that can be trusted. Pages that can shift are trusted once two passes in a row agree."""
    earlier: Pass | None = None
    for _ in range(MOST_PASSES):
        latest = _read_pass(listing)
        agrees = earlier and (earlier.evidence, earlier.problem) == (latest.evidence, latest.problem)
        if not latest.problem and (agrees or not latest.may_have_shifted):
            return latest
        if agrees:
            raise SourceError(
                f"{listing.action} failed: {latest.problem}, twice in a row.\n"
                "Check how the query pages and counts. The API may also cap this list, hide items from the token, "
                "or need a parameter that sorts by a unique field."
            )
        debug(f"{listing.action}: reading again, since {latest.problem or 'numbered pages can shift'}")
        latest.kept.clear()
        earlier = latest
    raise SourceError(
        f"{listing.action} failed: the list kept changing during {MOST_PASSES} passes, so an item could be missing"
        f"{f' ({latest.problem})' if latest.problem else ''}.\n"
        "Run again when it is quieter, or narrow it with parameters. key_field must be something that does not change."
    )


def identity_of(row: Any, key: Expression | None) -> bytes:
    """A digest of the row's id and key, which stay when fields such as last_seen change, or else of all of it."""
    try:
        names = [row.get("id") if isinstance(row, dict) else None, key and key.search(row)]
    except SourceError:  # `where` may drop this row before its key matters
        return _digest(row)
    return _digest(row if names == [None, None] else names)


def _read_pass(listing: Listing) -> Pass:
    kept: list[Any] = []
    identities: Counter[bytes] = Counter()
    contents: set[bytes] = set()
    pages: set[bytes] = set()
    totals: list[int] = []
    is_numbered = has_repeats = False
    for number, page in enumerate(listing.read_pages(), 1):
        digests = [_digest(row) for row in page.rows]
        names = [identity_of(row, listing.key) for row in page.rows]
        if names and (fingerprint := b"".join(names)) in pages:
            raise SourceError(
                f"{listing.action} failed: page {number} repeats an earlier page, so the list cannot be completed.\n"
                + (page.explain() or "Check how the query passes on the cursor, and run again.")
            )
        if names:
            pages.add(fingerprint)
        fresh = [row for row, digest in zip(page.rows, digests, strict=True) if digest not in contents]
        kept += listing.keep(fresh if page.items is page.rows else page.items)
        identities.update(names)
        contents.update(digests)
        has_repeats |= len(fresh) < len(page.rows)
        is_numbered |= page.next_is_numbered
        # Past the end, some APIs count nothing.
        if page.total is not None and (page.total or page.rows or number == 1):
            totals.append(page.total)
        if listing.cap and page.total is not None and page.total > listing.cap.most:
            raise _capped(listing.action, listing.cap, f"has {page.total}")
    if listing.cap and not totals and len(contents) >= listing.cap.most:
        raise _capped(listing.action, listing.cap, "may have more")
    problem = _miscount(totals, len(contents))
    if not problem and is_numbered and has_repeats and not totals:
        problem = "an item came on two pages, which can push another out"
    # Rows that share an identity may be one item that came twice and changed, and that stands in for a missing one.
    is_ambiguous = len(identities) < len(contents) and len(pages) > 1
    evidence = contents if is_ambiguous else identities
    may_have_shifted = is_numbered or has_repeats or (is_ambiguous and bool(totals))
    return Pass(kept, identities, evidence, may_have_shifted, problem)


def _miscount(totals: list[int], distinct: int) -> str | None:
    if others := [total for total in totals if total != totals[0]]:
        return f"the total changed from {totals[0]} to {others[0]} between pages"
    if totals and totals[0] != distinct:
        return f"the API gives a total of {totals[0]}, but {distinct} distinct items came"
    return None


def _capped(action: str, cap: Cap, size: str) -> SourceError:
    return SourceError(
        f"{action} failed: the API ends this list at {cap.most} items, and it {size}.\n{cap.advice}"
    )


def _digest(value: Any) -> bytes:
    return hashlib.blake2b(_encode(value).encode(), digest_size=16).digest()
