"""The types that Terraform knows, as plain data."""

from typing import Literal, TypedDict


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
