"""The JSON that goes between Terraform and a program."""

import io
import json
from collections.abc import Mapping
from json.encoder import encode_basestring

from tfext import limits
from tfext.errors import SourceError, quote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from decimal import Decimal

MOST_DIGITS = 4000


class Number(str):
    """A JSON number as it was written, so that no digit is lost."""


def plain_number(number: "Decimal") -> Number:
    text = format(number, "f") if number else "0"
    return Number(text.rstrip("0").rstrip(".") if "." in text else text)


class BadJson(ValueError):
    """Says what is wrong and where, and never repeats the text."""


def load_json(text: str) -> object:
    """Strict JSON: no repeated key, no NaN, bounded nesting."""
    too_deep = BadJson(f"it is nested more than {limits.NESTING} levels deep")
    try:
        value = json.loads(
            text, object_pairs_hook=_unique, parse_constant=_not_json, parse_int=Number, parse_float=Number
        )
    except json.JSONDecodeError as error:
        problem = error.msg.removesuffix(" at").lower()
        raise BadJson(f"{problem} at line {error.lineno}, column {error.colno}") from None
    except RecursionError:
        raise too_deep from None
    level = [value]
    for _ in range(limits.NESTING):
        level = [
            inner
            for outer in level
            if isinstance(outer, dict | list)
            for inner in (outer.values() if isinstance(outer, dict) else outer)
        ]
    if any(isinstance(inner, dict | list) for inner in level):
        raise too_deep
    return value


def _unique(pairs: list[tuple[str, object]]) -> dict[str, object]:
    found: dict[str, object] = {}
    for key, value in pairs:
        if key in found:
            raise BadJson(f"the key {quote(key)} appears twice")
        found[key] = value
    return found


def _not_json(word: str) -> object:
    raise BadJson(f"{word} is not JSON")


def dump_json(value: object) -> str:
    """The compact text of what `load_json` returned."""
    if isinstance(value, Number):
        return str(value)
    if isinstance(value, list):
        return "[" + ",".join(map(dump_json, value)) + "]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{dump_json(key)}:{dump_json(item)}" for key, item in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)


def as_text(value: object) -> str:
    return str(value) if isinstance(value, str) else dump_json(value)


def decode_text(data: bytes) -> str:
    """Text as editors and shells save it: UTF-8, UTF-16 or UTF-32, with or without a BOM."""
    return data.decode(json.detect_encoding(data))


def read_query(data: bytes) -> dict[str, str]:
    """A query as Terraform would send it: nulls left out, everything else text."""
    if len(data) > limits.QUERY_BYTES:
        raise SourceError(
            f"The query is larger than {limits.QUERY_BYTES // limits.MIB} MiB. Pass a file's path instead."
        )
    try:
        query = load_json(decode_text(data).strip() or "{}")
    except UnicodeDecodeError as error:
        raise SourceError(f"The query is not UTF-8 at byte {error.start}. Save it as UTF-8.") from None
    except BadJson as error:
        raise SourceError(
            f'Cannot read the query: {error}. Give one JSON object, like {{"name": "value"}}.'
        ) from None
    if not isinstance(query, dict):
        raise SourceError('The query must be a JSON object, like {"name": "value"}.')
    return {name: _as_terraform_sends(value) for name, value in query.items() if value is not None}


def _as_terraform_sends(value: object) -> str:
    if isinstance(value, Number) and len(value.lower().partition("e")[2]) < 5:
        from decimal import Decimal

        return str(plain_number(Decimal(value)))
    return as_text(value)


def encode(strings: Mapping[str, str]) -> bytes:
    """The map as JSON. It is sorted, so that equal data gives equal bytes."""
    # Entry by entry, since encoding it at once would hold several copies of a large result.
    encoded = io.BytesIO()
    for number, key in enumerate(sorted(strings)):
        entry = f"{',' if number else '{'}{encode_basestring(key)}:{encode_basestring(strings[key])}"
        encoded.write(entry.encode(errors="backslashreplace"))
    encoded.write(b"}" if strings else b"{}")
    return encoded.getvalue()
