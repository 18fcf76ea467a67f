"""Terraform's map of strings as an author's typed query."""

import typing
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from tfext.authoring.models import NotEmpty, Query
from tfext.errors import SourceError, quote, suggest
from tfext.protocol.shapes import Shape, accepts, choices_of, model_fields, shape_of
from tfext.protocol.wire import MOST_DIGITS, BadJson, Number, as_text, load_json


def query_names(model: type[Query]) -> dict[str, str]:
    """The attribute behind each name that a query may use."""
    return {
        info.validation_alias if isinstance(info.validation_alias, str) else attribute: attribute
        for attribute, info in model_fields(model).items()
    }


def parse_query(model: type[Query], given: Mapping[str, str], shared: Iterable[str] = ()) -> Query:
    """Names in `shared` are read elsewhere. No error repeats a value: it may be sensitive."""
    fields = {name: model.model_fields[attribute] for name, attribute in query_names(model).items()}
    known = {*fields, *shared}
    if unknown := [name for name in given if name not in known]:
        offered = [name for name in known if not name.startswith("tfext_")]
        raise SourceError(
            "\n".join(f"Unknown query field {quote(n)}. {suggest(n, offered)}" for n in unknown[:9])
        )

    values = {}
    for name, info in fields.items():
        if name not in given:
            continue
        text, shape = given[name], shape_of(info.annotation)
        strict = any(isinstance(note, NotEmpty) for note in info.metadata)
        if text or info.is_required() or strict:
            value = _convert(name, text, shape, keep_blanks=strict)
            if strict and (not text.strip() or (isinstance(value, list) and (not value or "" in value))):
                raise SourceError(
                    f"Query field {quote(name)} is empty, or has an empty element. Falling back to the "
                    "default could read the wrong data.\nGive it a value, or leave it out (null)."
                )
            values[name] = _match_choices(value, info.annotation)
    try:
        return model.model_validate(values, strict=False)
    except ValidationError as error:
        shapes = {name: shape_of(info.annotation) for name, info in fields.items()}
        problems = (_explain(problem, shapes) for problem in error.errors())
        raise SourceError("\n".join(dict.fromkeys(problems))) from None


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


def _match_choices(value: Any, annotation: Any) -> Any:
    """pydantic does not take "2" for Literal[1, 2]."""
    if isinstance(value, str) and (choices := choices_of(annotation)):
        return choices.get(value, value)
    members = [member for member in typing.get_args(annotation) if member not in (type(None), ...)]
    if len(members) != 1:
        return value
    if isinstance(value, list) and shape_of(members[0])["kind"] != "list":
        return [_match_choices(item, members[0]) for item in value]
    return _match_choices(value, members[0])


def _explain(problem: ErrorDetails, shapes: Mapping[str, Shape]) -> str:
    detail = without_input(problem)
    if not problem["loc"] or problem["loc"][0] not in shapes:
        return f"Invalid query: {detail}."
    name, *inner = problem["loc"]
    shape = shapes[str(name)]
    if problem["type"] == "missing" and not inner:
        return f"Query field {quote(name)} is required. It takes {accepts(shape)}."
    if inner:
        position = f"element {inner[0] + 1}" if isinstance(inner[0], int) else quote(inner[-1])
        detail = f"{position}: {detail}" if shape["kind"] != "any" else detail
    return f"Query field {quote(name)} takes {accepts(shape)} ({detail})."


def without_input(problem: ErrorDetails) -> str:
    """pydantic's message, less the value that an author's validator may have put in it."""
    message = problem["msg"].removeprefix("Value error, ").removeprefix("Assertion failed, ").rstrip(".")
    if problem["type"] in ("value_error", "assertion_error", "union_tag_invalid"):
        import re

        for text in sorted(_texts(problem["input"]), key=len, reverse=True):
            if text in message:
                message = re.sub(rf"(?<!\w){re.escape(text)}(?!\w)", "...", message)
    elif problem["type"].endswith("_parsing"):
        message = message.partition(",")[0]  # the rest quotes the offending characters
    return message[:1].lower() + message[1:] if message[1:2].islower() else message


def _texts(value: Any) -> list[str]:
    if isinstance(value, dict | list | set | tuple):
        return [
            text for item in (value.values() if isinstance(value, dict) else value) for text in _texts(item)
        ]
    return [str(value)] if len(str(value)) > 2 else []
