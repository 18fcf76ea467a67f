"""Finds a reply's lists and its signs of further pages. They refuse a short list and suggest fields; they never page."""

import json
import re
from collections.abc import Iterator
from typing import Any

from tfext.errors import excerpt, join_names
from tfext.http.paging.links import next_link
from tfext.http.transport import Reply

# For names in lower case, with only their letters.
_NEXT = r"(odata|x)?next(page|records)?(url|uri|link|href|cursor|token|marker|offset|key|start|number)?"
_CURSOR = r"(x|xms)?((end|page)?cursor|after|marker|continue|continuation(token)?|pagetoken|scrollid)"
_MORE = r"(has)?more(results|items|pages)?|hasnext(page)?|(is)?truncated"
_LAST = r"(is)?last(page)?"
_TOTAL = r"x?total(count|items|results|entries|records|elements|size)?|odatacount|count"
_PAGES = r"x?(total|num)?pages|x?pagecount|lastpage"
_DEPTH = 4


def fields_in(
    value: Any, path: tuple[str, ...] = (), depth: int = _DEPTH
) -> Iterator[tuple[tuple[str, ...], Any]]:
    """The value and what its objects hold, each with its path. It does not look inside lists."""
    yield path, value
    if isinstance(value, dict) and len(path) < depth:
        for name, inner in value.items():
            yield from fields_in(inner, (*path, name), depth)


def as_jmespath(path: tuple[str, ...]) -> str:
    """A JMESPath expression, as a string of HCL."""
    names = [name if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) else json.dumps(name) for name in path]
    return json.dumps(excerpt(".".join(names) or "@", 120)).replace("${", "$${").replace("%{", "%%{")


def count_in(value: Any) -> int | None:
    """A count that came as a number or as text."""
    text = str(value).strip() if isinstance(value, int | float | str) else ""
    return int(float(text)) if re.fullmatch(r"[0-9]{1,15}(\.0)?", text) else None


def signs_of_more(reply: Reply, action: str, *, is_first: bool, count: int | None) -> list[str]:
    """Each sign that the list goes on after this reply, with the fields that would follow it.

    `count` is the number of items read, or None to pass over totals. A plain cursor is a sign only on the first
    page, since later ones may echo the cursor that they were asked for.
    """
    signs = ['a Link header: paging = "link"'] if next_link(reply, action) else []
    fields = [(as_jmespath, path, value) for path, value in fields_in(reply.body) if path]
    fields += [(_as_header, (name,), value) for name, value in reply.headers.items()]
    says_end = any(value is False and re.fullmatch(_MORE, _letters(path[-1])) for _, path, value in fields)
    for spell, path, value in fields:
        if isinstance(value, dict | list | bool | None) or value == "":
            continue
        is_address = path[-1] in ("href", "url", "uri", "link") and len(path) > 1
        name, number = _letters(path[-2 if is_address else -1]), count_in(value)
        if re.fullmatch(_NEXT, name) or (is_first and re.fullmatch(_CURSOR, name)):
            if not says_end and value not in (0, -1, "0"):
                is_url = re.match(r"https?://|[/?]", str(value))
                style = '"next-url"' if is_url else '"cursor", page_parameter = "NAME"'
                signs.append(f"a next page: paging = {style}, next = {spell(path)}")
        elif count is not None and number is not None:
            if number > count and re.fullmatch(_TOTAL, name):
                signs.append(f"a total of {number}, where {count} items came: total = {spell(path)}")
            elif is_first and number > 1 and re.fullmatch(_PAGES, name):
                signs.append(f'{spell(path)} is {number}: paging = "page"')
    return signs + flags_of_more(reply)


def flags_of_more(reply: Reply) -> list[str]:
    """The signs that say so outright, such as has_more."""
    return [
        f'{as_jmespath(path)} is {str(value).lower()}: paging = "page", "offset" or "cursor"'
        for path, value in fields_in(reply.body)
        if path
        and isinstance(value, bool)
        and re.fullmatch(f"{_MORE}|{_NEXT}" if value else _LAST, _letters(path[-1]))
    ]


def describe(reply: Reply, action: str) -> str:
    """Lines that show a first reply's lists and its signs of paging, as fields to copy."""
    lists = [(path, len(value)) for path, value in fields_in(reply.body) if isinstance(value, list)]
    lists.sort(key=lambda found: -found[1])
    if lists:
        shown = [f"items = {as_jmespath(path)} ({length} here)" for path, length in lists[:5]]
        lines = [f"The reply's lists: {', '.join(shown)}."]
    else:
        names = join_names(excerpt(name, 40) for name in reply.body) if isinstance(reply.body, dict) else ""
        lines = ["The reply holds no list." + (names and f" Its fields are {names}.")]
    signs = signs_of_more(reply, action, is_first=True, count=lists[0][1] if lists else 0)
    nothing = 'It shows no sign of a next page. If the API\'s manual says that this list has no pages: paging = "none"'
    return "\n".join([*lines, format_signs(signs) or nothing])


def format_signs(signs: list[str]) -> str:
    return "\n".join(f"It shows {sign}" for sign in signs[:5])


def _as_header(path: tuple[str, ...]) -> str:
    return json.dumps(f"header:{path[0]}")


def _letters(name: str) -> str:
    return re.sub(r"[^a-z]", "", name.lower())
