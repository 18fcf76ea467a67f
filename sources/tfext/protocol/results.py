"""What a source returned as the complete map of strings, or not at all."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from tfext import limits
from tfext.errors import SourceError, quote, suggest
from tfext.protocol.canonical import Refused, fields_of, to_key, to_text

Pairs = Iterable[tuple[object, object]]


def collect(pairs: Pairs, on_repeat: str, encode: Callable[[object], str] = to_text) -> dict[str, str]:
    result: dict[str, str] = {}
    size = 0
    for name, value in pairs:
        try:
            key = to_key(name)
        except Refused as refusal:
            shown = (
                f" {quote(name)}" if isinstance(name, str | float | None) else ""
            )  # an object may hold secrets
            raise SourceError(refusal.explain(f"The key{shown} (item {len(result) + 1})")) from None
        if key in result:
            nfc = "" if key.isascii() else " (keys are compared as Unicode NFC)"
            raise SourceError(f"The key {quote(key)} appears twice{nfc}, so one would be lost.\n{on_repeat}")
        try:
            result[key] = encode(value)
        except Refused as refusal:
            raise SourceError(refusal.explain(f"The value of {quote(key)}")) from None
        size += len(key) + len(result[key]) + len('"":"",')
        if size > limits.RESULT_BYTES:  # checked on the way, so that an endless generator ends
            raise limits.result_too_large()
    return result


def whole_pairs(returned: object) -> Pairs:
    """The pairs of a mapping or of one record."""
    fields = fields_of(returned)
    if fields is None:
        raise SourceError(
            f"The source returned {_kind(returned)}. Return a mapping or one record, "
            'or name the key field of many with @source(key="...").'
        )
    return fields.items()


def records_in(returned: Any) -> Iterable[object]:
    if (
        not isinstance(returned, Iterable)
        or isinstance(returned, str | bytes)
        or fields_of(returned) is not None
    ):
        raise SourceError(
            f"The source has a key, so it must return or yield records, but it returned {_kind(returned)}."
        )
    return returned


def record_pairs(
    records: Iterable[object], key_field: str, value_field: str | None
) -> Iterator[tuple[object, object]]:
    for position, record in enumerate(records, 1):
        fields = fields_of(record)
        if fields is None:
            raise SourceError(f"Item {position} is {_kind(record)}. Yield records: Structs or dicts.")
        key = _field(fields, key_field, position)
        yield key, _field(fields, value_field, position) if value_field else fields


def _field(fields: Mapping[Any, Any], name: str, position: int) -> object:
    if name not in fields:
        raise SourceError(f"Item {position} has no field {quote(name)}. {suggest(name, map(str, fields))}")
    return fields[name]


def _kind(value: object) -> str:
    return "None" if value is None else f"a {type(value).__name__}"
