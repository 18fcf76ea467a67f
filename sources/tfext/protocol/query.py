"""Splits and decodes Terraform's strings by the shapes of a query's fields. No error repeats a value."""

import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

from tfext.errors import SourceError, quote, suggest
from tfext.protocol.shapes import Shape, accepts
from tfext.protocol.wire import MOST_DIGITS, BadJson, Number, as_text, load_json

_RESERVED = {"timeout_seconds", "key_field", "value_field", "python", "min_items", "required_keys"}


class QueryField(NamedTuple):
    shape: Shape
    required: bool
    not_empty: bool  # "" is an error, and does not mean "not given"


def refuse_reserved(owner: str, names: Iterable[str]) -> None:
    for name in names:
        if name in _RESERVED or name.startswith("tfext_"):
            raise SourceError(f"{owner} declares {quote(name)}, a name that tfext reserves. Rename it.")


def read_values(
    fields: Mapping[str, QueryField], given: Mapping[str, str], shared: Iterable[str]
) -> dict[str, Any]:
    """Each given field as text, a list or decoded JSON. Names in `shared` are read elsewhere."""
    known = {*fields, *shared}
    if unknown := [name for name in given if name not in known]:
        offered = [name for name in known if not name.startswith("tfext_")]
        raise SourceError(
            "\n".join(f"Unknown query field {quote(n)}. {suggest(n, offered)}" for n in unknown[:9])
        )
    values = {}
    for name, field in fields.items():
        if name in given and (given[name] or field.required or field.not_empty):
            value = values[name] = _convert(name, given[name], field.shape, keep_blanks=field.not_empty)
            is_empty = not given[name].strip() or (isinstance(value, list) and (not value or "" in value))
            if field.not_empty and is_empty:
                raise SourceError(
                    f"Query field {quote(name)} is empty, or has an empty element. Falling back to the "
                    "default could read the wrong data.\nGive it a value, or leave it out (null)."
                )
    return values


def _convert(name: str, text: str, shape: Shape, keep_blanks: bool) -> Any:
    kind, start = shape["kind"], text.lstrip()[:1]
    if (
        kind in ("map", "object")
        or (kind == "list" and start == "[")
        or (kind == "any" and start in ("[", "{"))
    ):
        try:
            return _from_json(load_json(text), shape)
        except BadJson as error:
            if kind == "any":
                return text
            raise SourceError(f"Query field {quote(name)} takes {accepts(shape)}, but {error}.") from None
    if kind == "list":
        items = [item.strip() for item in text.split(",")]
        return [item for item in items if item or keep_blanks]
    return text if kind in ("string", "any") else text.strip()


def _from_json(value: Any, shape: Shape) -> Any:
    """Converts as Terraform would: a number or a bool will do where text is wanted."""
    anything: Shape = {"kind": "any"}
    if isinstance(value, list):
        return [_from_json(item, shape.get("of", anything)) for item in value]
    if isinstance(value, dict):
        named = {field["name"]: field for field in shape.get("fields", [])}
        return {
            key: _from_json(item, named[key]["shape"] if key in named else shape.get("of", anything))
            for key, item in value.items()
            # Terraform fills an optional attribute that was left out with null.
            if not (item is None and key in named and not named[key]["required"])
        }
    if shape["kind"] == "string" and value is not None:
        return as_text(value)
    if isinstance(value, Number):
        if value.lstrip("-").isdigit() and len(value) < MOST_DIGITS:
            return int(value)
        return Decimal(value) if shape["kind"] == "number" else float(value)
    return value


def missing_field(name: str, shape: Shape) -> str:
    return f"Query field {quote(name)} is required. It takes {accepts(shape)}."


def wrong_field(name: str, shape: Shape, detail: str) -> str:
    more = "" if detail == f"expected {accepts(shape)}" else f" ({detail})"
    return f"Query field {quote(name)} takes {accepts(shape)}{more}."


def without_values(message: str, values: Any) -> str:
    """An author's own message, less the values of the query that it may quote."""
    for text in sorted(_texts(values), key=len, reverse=True):
        if text in message:
            message = re.sub(rf"(?<!\w){re.escape(text)}(?!\w)", "...", message)
    # Python's own errors quote a part of a value, escaped and perhaps cut short.
    given = repr(_texts(values))
    return re.sub(
        r"'([^']{3,})('|$)", lambda quoted: "'...'" if quoted[1][:40] in given else quoted[0], message
    )


def _texts(value: Any) -> list[str]:
    if isinstance(value, dict | list | set | tuple):
        return [
            text for item in (value.values() if isinstance(value, dict) else value) for text in _texts(item)
        ]
    return [str(value)] if len(str(value)) > 2 else []
