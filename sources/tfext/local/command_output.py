"""Turns what a command prints into keys and values."""

import os
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Annotated, Any, Literal

from tfext.authoring.markers import NotEmpty
from tfext.errors import SourceError, join_names, quote
from tfext.listing.picking import Picker, Picking
from tfext.listing.rows import Rows
from tfext.local.programs import check_folder, run_program
from tfext.protocol import wire
from tfext.redaction import keep_secret

_SECRET_OPTION = r"(?is)[\w.-]*(?:password|passphrase|secret|token|api-?key)(?:=(.*))?"


class CommandOptions(Picking):
    argv: Annotated[list[str], "The program and its arguments. No shell reads them."]
    working_dir: Annotated[str | None, NotEmpty(), "Where it runs. Default: the root module."] = None
    format: Annotated[Literal["json", "json-lines", "lines", "text"], "What it prints."] = "json"
    items: Annotated[str | None, "JMESPath to the list in the output. Default: all of the output."] = None

    def __post_init__(self) -> None:
        if not self.argv or not self.argv[0].strip():
            raise SourceError('Query field "argv" must start with a program, like ["az", "account", "show"].')
        if any("\0" in word for word in self.argv):
            raise SourceError(
                'Query field "argv" holds a NUL character, which no program can take. Remove it.'
            )
        if self.format == "text" and (self.items or self.where or self.key_field):
            raise SourceError(
                'format = "text" gives one key, so items, where and key_field do not apply.\n'
                "Leave them out, or choose another format."
            )


def command_pairs(query: CommandOptions) -> Iterator[tuple[Any, Any]]:
    """Runs the query's command, and gives the key and the value of each thing that it printed."""
    picker = Picker(query)  # a mistake in an expression stops it before it runs
    name, text = _output_of(query)
    output = _parse(text, query.format, name)
    if isinstance(output, dict) and not query.items:
        if query.where or query.key_field:
            raise SourceError(
                f"{name} printed an object, and where and key_field need a list.\n{_lists_in(output)}"
            )
        for key, value in output.items():
            yield key, picker.value.search(value)
        return
    if not (query.items or isinstance(output, list)):
        raise SourceError(f'{name} printed one JSON value, and no list or object. Set format = "text".')
    items = picker.items_in(output)
    rows = Rows(picker.items)
    if items is None or (not items and not rows.is_filtered and rows.lacks_field(output)):
        raise SourceError(f'Query field "items" finds nothing in what {name} printed.\n{_lists_in(output)}')
    if not query.key_field and (record := next((item for item in items if isinstance(item, dict)), None)):
        raise SourceError(f'{name} printed objects. Set "key_field" to one of: {join_names(record, 16)}.')
    yield from picker.pairs(items)
    picker.check_filters()


def _output_of(query: CommandOptions) -> tuple[str, str]:
    """The program's name and its stdout."""
    if query.working_dir:
        check_folder("working_dir", query.working_dir)
    for word, following in zip(query.argv, [*query.argv[1:], None], strict=True):
        if option := re.fullmatch(_SECRET_OPTION, word):  # programs repeat their arguments in errors
            keep_secret(option[1] or (following if word.startswith("-") else None))
    # Programs such as make take PWD for their folder.
    env = {**os.environ, "PWD": os.path.realpath(query.working_dir)} if query.working_dir else None
    ended = run_program(query.argv, query.working_dir, env)
    if ended.status:
        raise ended.failure()
    if (
        query.format == "lines"
        and b"\0" in ended.stdout
        and not ended.stdout.startswith((b"\xff\xfe", b"\xfe\xff"))
    ):
        raise SourceError(f"{ended.name} printed NUL characters. Make it print lines, without -z or -print0.")
    try:
        return ended.name, wire.decode_text(ended.stdout)
    except UnicodeDecodeError as error:
        raise SourceError(
            f"What {ended.name} printed is not UTF-8 at byte {error.start}. Make it print UTF-8 or base64."
        ) from None


def _parse(text: str, format: str, name: str) -> Any:
    if format == "text":
        return {"text": text.rstrip("\r\n")}
    if format == "json":
        if not text.strip():
            raise SourceError(f"{name} printed nothing, which is not JSON. Check its option for JSON output.")
        return _load(text, f"What {name} printed")
    # Not splitlines(), which also splits at characters that a name or a JSON string may hold.
    lines = [(number, line.removesuffix("\r")) for number, line in enumerate(text.split("\n"), 1)]
    return [
        line if format == "lines" else _load(line, f"Line {number} of what {name} printed")
        for number, line in lines
        if line.strip()
    ]


def _load(text: str, subject: str) -> Any:
    try:
        return _with_numbers(wire.load_json(text))
    except wire.BadJson as error:
        raise SourceError(
            f"{subject} is not one whole JSON value: {error}.\n"
            "It may be cut off, or have other text around it. Make the program print only JSON on stdout,\n"
            'or set "format" to json-lines, lines or text.'
        ) from None
    except ArithmeticError:
        raise SourceError(f'{subject} holds a number that is too large. Set format = "text".') from None


def _with_numbers(value: Any) -> Any:
    """Numbers that JMESPath can compare, unless that would lose a digit."""
    if isinstance(value, dict):
        return {key: _with_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_numbers(item) for item in value]
    if not isinstance(value, wire.Number):
        return value
    if value.lstrip("-").isdigit() and len(value) < wire.MOST_DIGITS:
        return int(value)
    exact = Decimal(value)
    return float(value) if Decimal(repr(float(value))) == exact else exact


def _lists_in(output: Any) -> str:
    if not isinstance(output, dict):
        return 'Leave "items" out to read all of the output.'
    if lists := [quote(key) for key, value in output.items() if isinstance(value, list)]:
        return f'Set "items" to one of its lists: {join_names(lists)}.'
    return 'It has no list at its top. items = "[@]" makes it one item, and "values(@)" lists its values.'
