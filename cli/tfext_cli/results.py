"""A result map as a table for a terminal."""

import contextlib
import shutil

from tfext.errors import join_names, printable, shorten
from tfext.protocol import wire
from tfext_cli import terminal

_WIDEST_CELL = 64
_GAP = 3


def show(result: dict[str, str]) -> None:
    if not result:
        return
    records = {key: record for key, text in result.items() if (record := _record(text))}
    if len(records) < len(result):
        terminal.table(["key", "value"], [(key, shorten(text, 2000)) for key, text in result.items()])
        return
    room = shutil.get_terminal_size().columns - min(_WIDEST_CELL * 2, _width(["key", *records]))
    columns: dict[str, list[str]] = {}
    hidden = []
    for name in dict.fromkeys(name for record in records.values() for name in record):
        cells = [_cell(record.get(name)) for record in records.values()]
        if cells == list(records):
            continue  # it is the key
        cells = [shorten(cell, _WIDEST_CELL) for cell in cells]
        if (needed := _width([name, *cells]) + _GAP) <= room:
            columns[name] = cells
            room -= needed
        else:
            hidden.append(name)
    terminal.table(["key", *columns], zip(records, *columns.values(), strict=True))
    if hidden:
        terminal.say(f"\nNo room for {join_names(hidden)}. Use -q value_field=NAME, or pipe the output.")


def _record(text: str) -> dict[str, object] | None:
    with contextlib.suppress(wire.BadJson):
        if text.startswith("{") and isinstance(value := wire.load_json(text), dict):
            return value
    return None


def _cell(value: object) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    return "" if value is None else wire.as_text(value)


def _width(cells: list[str]) -> int:
    return max(len(printable(cell)) for cell in cells)
