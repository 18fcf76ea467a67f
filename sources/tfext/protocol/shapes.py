"""Python annotations as the types that Terraform knows."""

import datetime
import enum
import os
import types
import typing
from collections import abc
from decimal import Decimal
from typing import Any, Literal, TypedDict

from pydantic import BaseModel, PlainSerializer, WrapSerializer
from pydantic.fields import FieldInfo

from tfext.protocol.canonical import TEXT_LIKE_MODULES, Refused, to_text


class Shape(TypedDict, total=False):
    kind: Literal["string", "number", "bool", "list", "map", "object", "any"]
    whole: bool  # a number without a fraction
    choices: list[str]
    of: "Shape"  # the elements of a list or map
    fields: "list[Field]"


class Field(TypedDict):
    name: str
    shape: Shape
    required: bool
    default: str | None
    description: str


_TEXT = (str, datetime.date, datetime.time, os.PathLike)


def shape_of(annotation: Any, enclosing: tuple[type, ...] = ()) -> Shape:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Annotated:
        return {"kind": "any"} if _reserializes(arguments[1:]) else shape_of(arguments[0], enclosing)
    if origin in (typing.Union, types.UnionType):
        return _common([shape_of(member, enclosing) for member in arguments if member is not type(None)])
    if values := choices_of(annotation):
        kind = _common([shape_of(type(getattr(value, "value", value))) for value in values.values()])
        return {**kind, "choices": list(values)}
    if hasattr(annotation, "__supertype__"):
        return shape_of(annotation.__supertype__, enclosing)
    if hasattr(annotation, "__value__") and annotation not in enclosing:  # `type Name = ...`
        return shape_of(annotation.__value__, (*enclosing, annotation))
    cls = origin or annotation
    if not isinstance(cls, type) or cls in enclosing:
        return {"kind": "any"}
    return _shape_of_class(cls, arguments, enclosing)


def _shape_of_class(cls: type, arguments: tuple[Any, ...], enclosing: tuple[type, ...]) -> Shape:
    if cls is bool:
        return {"kind": "bool"}
    if issubclass(cls, int | float | Decimal):
        return {"kind": "number", "whole": issubclass(cls, int)}
    if issubclass(cls, _TEXT) or cls.__module__ in TEXT_LIKE_MODULES:
        return {"kind": "string"}
    if issubclass(cls, BaseModel):
        open_ended = cls.model_config.get("extra") == "allow" or cls.__pydantic_root_model__
        if open_ended or cls.__pydantic_decorators__.model_serializers:
            return {"kind": "any"}
        return {"kind": "object", "fields": fields_of_model(cls, enclosing)}
    if typing.is_typeddict(cls) or hasattr(cls, "_fields"):
        return {"kind": "any"}
    if issubclass(cls, abc.Mapping):
        return {"kind": "map", "of": shape_of(arguments[1] if len(arguments) == 2 else Any, enclosing)}
    if issubclass(cls, abc.Sequence | abc.Set) and not issubclass(cls, bytes):
        elements = [shape_of(argument, enclosing) for argument in arguments if argument is not ...]
        return {"kind": "list", "of": _common(elements)}
    return {"kind": "any"}


def _common(shapes: list[Shape]) -> Shape:
    if shapes and all(shape == shapes[0] for shape in shapes):
        return shapes[0]
    kinds = {shape["kind"] for shape in shapes}
    return {"kind": shapes[0]["kind"]} if kinds in ({"string"}, {"number"}) else {"kind": "any"}


def _reserializes(metadata: abc.Iterable[object]) -> bool:
    return any(isinstance(note, PlainSerializer | WrapSerializer) for note in metadata)


def choices_of(annotation: Any) -> dict[str, Any]:
    """The members of a Literal or an Enum, by their text."""
    if typing.get_origin(annotation) is Literal:
        return {to_text(value): value for value in typing.get_args(annotation) if value is not None}
    if isinstance(annotation, enum.EnumMeta):
        members: list[enum.Enum] = list(annotation)
        return {to_text(member): member for member in members}
    return {}


def model_fields(model: type[BaseModel]) -> dict[str, FieldInfo]:
    if not model.__pydantic_complete__:
        model.model_rebuild()
    return model.model_fields


def fields_of_model(model: type[BaseModel], enclosing: tuple[type, ...] = ()) -> list[Field]:
    within = (*enclosing, model)
    serializers = model.__pydantic_decorators__.field_serializers.values()
    custom = {name for serializer in serializers for name in serializer.info.fields}
    fields: list[Field] = []
    for name, info in model_fields(model).items():
        if not info.exclude:
            unknown = {name, "*"} & custom or _reserializes(info.metadata)
            fields.append(
                {
                    "name": info.serialization_alias or name,
                    "shape": shape_of(Any if unknown else info.annotation, within),
                    "required": info.is_required(),
                    "default": _default_text(info),
                    "description": info.description or "",
                }
            )
    for name, computed in model.model_computed_fields.items():
        returns = computed.wrapped_property
        getter = getattr(returns, "fget", None) or getattr(returns, "func", None)
        fields.append(
            {
                "name": computed.alias or name,
                "shape": shape_of(getattr(getter, "__annotations__", {}).get("return", Any), within),
                "required": False,
                "default": None,
                "description": computed.description or "",
            }
        )
    return fields


def _default_text(info: FieldInfo) -> str | None:
    try:
        return None if info.is_required() or info.default_factory else to_text(info.default)
    except Refused:
        return None


def accepts(shape: Shape) -> str:
    """What to write in a query for a field of this shape."""
    if "choices" in shape:
        return "one of " + ", ".join(shape["choices"])
    if shape["kind"] == "list":
        choices = shape["of"].get("choices")
        return "comma-separated text or a JSON list" + (f" of: {', '.join(choices)}" if choices else "")
    return {
        "string": "text",
        "number": "a whole number" if shape.get("whole") else "a number",
        "bool": "true or false",
        "map": "a JSON object, as jsonencode() writes",
        "object": "a JSON object, as jsonencode() writes",
        "any": "text or JSON",
    }[shape["kind"]]
