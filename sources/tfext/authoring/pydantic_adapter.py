"""Lets pydantic models be queries and records. `annotations.Adapter` explains the functions."""

import typing
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from tfext.authoring.annotations import choices_of, default_text, notes_of, reserializes, shape_of
from tfext.authoring.markers import NotEmpty
from tfext.errors import SourceError, quote
from tfext.protocol.query import QueryField, missing_field, refuse_reserved, without_values, wrong_field
from tfext.protocol.shapes import Field, Shape


def shape_of_model(model: type[BaseModel], enclosing: tuple[type, ...]) -> Shape:
    open_ended = model.model_config.get("extra") == "allow" or model.__pydantic_root_model__
    if open_ended or model.__pydantic_decorators__.model_serializers:
        return {"kind": "any"}
    return {"kind": "object", "fields": _written_fields(model, enclosing)}


def _model_fields(model: type[BaseModel]) -> dict[str, FieldInfo]:
    if not model.__pydantic_complete__:
        model.model_rebuild()
    return model.model_fields


def _written_fields(model: type[BaseModel], enclosing: tuple[type, ...]) -> list[Field]:
    serializers = model.__pydantic_decorators__.field_serializers.values()
    custom = {name for serializer in serializers for name in serializer.info.fields}
    fields: list[Field] = []
    for name, info in _model_fields(model).items():
        if not info.exclude:
            unknown = {name, "*"} & custom or reserializes(info.metadata)
            fields.append(
                {
                    "name": info.serialization_alias or name,
                    "shape": shape_of(Any if unknown else info.annotation, enclosing),
                    "required": info.is_required(),
                    "default": None
                    if info.is_required() or info.default_factory
                    else default_text(info.default),
                    "description": info.description or "",
                }
            )
    for name, computed in model.model_computed_fields.items():
        returns = computed.wrapped_property
        getter = getattr(returns, "fget", None) or getattr(returns, "func", None)
        fields.append(
            {
                "name": computed.alias or name,
                "shape": shape_of(getattr(getter, "__annotations__", {}).get("return", Any), enclosing),
                "required": False,
                "default": None,
                "description": computed.description or "",
            }
        )
    return fields


def check_names(model: type[BaseModel]) -> None:
    for attribute, field in model.model_fields.items():
        refuse_reserved(model.__name__, [attribute, field.alias or attribute])


def _attributes(model: type[BaseModel]) -> dict[str, str]:
    """The attribute behind each name that a query may use."""
    return {
        info.validation_alias if isinstance(info.validation_alias, str) else attribute: attribute
        for attribute, info in _model_fields(model).items()
    }


def query_fields(model: type[BaseModel]) -> dict[str, QueryField]:
    infos = {name: model.model_fields[attribute] for name, attribute in _attributes(model).items()}
    return {
        name: QueryField(
            shape_of(info.annotation),
            info.is_required(),
            any(isinstance(note, NotEmpty) for note in [*info.metadata, *notes_of(info.annotation)]),
        )
        for name, info in infos.items()
    }


def describe_query(model: type[BaseModel]) -> list[Field]:
    written = {field["name"]: field for field in _written_fields(model, (model,))}
    query: list[Field] = []
    for name, attribute in _attributes(model).items():
        if field := written.get(model.model_fields[attribute].serialization_alias or attribute):
            query.append({**field, "name": name})
    inherited = {name for base in model.__bases__ for name in getattr(base, "model_fields", ())}
    return sorted(query, key=lambda field: field["name"] in inherited)


def make_query(model: type[BaseModel], values: dict[str, Any]) -> BaseModel:
    attributes = _attributes(model)
    values = {
        name: _match_choices(value, model.model_fields[attributes[name]].annotation)
        for name, value in values.items()
    }
    try:
        return model.model_validate(values, strict=False)
    except ValidationError as error:
        problems = (_explain(problem, query_fields(model)) for problem in error.errors())
        raise SourceError("\n".join(dict.fromkeys(problems))) from None


def _match_choices(value: Any, annotation: Any) -> Any:
    """Finds a choice by its text, since pydantic does not take "2" for Literal[1, 2]."""
    if isinstance(value, str) and (choices := choices_of(annotation)):
        return choices.get(value, value)
    members = [member for member in typing.get_args(annotation) if member not in (type(None), ...)]
    if len(members) != 1:
        return value
    if isinstance(value, list) and shape_of(members[0])["kind"] != "list":
        return [_match_choices(item, members[0]) for item in value]
    return _match_choices(value, members[0])


def _explain(problem: Mapping[str, Any], fields: Mapping[str, QueryField]) -> str:
    detail = _without_input(problem)
    if not problem["loc"] or problem["loc"][0] not in fields:
        return f"Invalid query: {detail}."
    name, *inner = problem["loc"]
    shape = fields[name].shape
    if problem["type"] == "missing" and not inner:
        return missing_field(name, shape)
    if inner and shape["kind"] != "any":
        position = f"element {inner[0] + 1}" if isinstance(inner[0], int) else quote(inner[-1])
        detail = f"{position}: {detail}"
    return wrong_field(name, shape, detail)


def summarize(error: ValidationError) -> str:
    """A line for each field that an author's own model refused, with none of the values."""
    return "\n".join(
        f"{error.title} field {quote('.'.join(map(str, problem['loc'])))}: {_without_input(problem)}."
        for problem in error.errors()
    )


def _without_input(problem: Mapping[str, Any]) -> str:
    """pydantic's message, less the value that an author's validator may have put in it."""
    message: str = problem["msg"].removeprefix("Value error, ").removeprefix("Assertion failed, ").rstrip(".")
    if problem["type"] in ("value_error", "assertion_error", "union_tag_invalid"):
        message = without_values(message, problem["input"])
    elif problem["type"].endswith("_parsing"):
        message = message.partition(",")[0]  # the rest quotes the offending characters
    return message[:1].lower() + message[1:] if message[1:2].islower() else message
