"""Finds where a JMESPath test compares with constants, by an operator or by contains()."""

from typing import Any, NamedTuple

# For each type of JSON Schema, the constants that it can equal, and one as JMESPath.
CONSTANTS: dict[str, tuple[tuple[type, ...], str]] = {
    "string": ((str,), "'text'"),
    "boolean": ((bool,), "`true`"),
    "integer": ((int, float), "`5`"),
    "number": ((int, float), "`5`"),
    "array": ((list,), "contains(LIST, 'text'), or pick one element with (LIST | [0])"),
    "object": ((dict,), "OBJECT.FIELD == 'text', or LIST[?FIELD == 'text'] for a list of objects"),
}


class Comparison(NamedTuple):
    side: Any  # the node that is no constant
    constants: list[Any]
    is_of_elements: bool = False  # as in contains(side, 'text')


def comparison_in(node: Any) -> Comparison | None:
    """None if the node is no comparison, or one with no constant but null."""
    is_contains = node["type"] == "function_expression" and node["value"] == "contains"
    if not (is_contains or node["type"] == "comparator") or len(node["children"]) != 2:
        return None
    left, right = node["children"]
    if right["type"] == "literal":
        found = Comparison(left, [right["value"]], is_contains)
    elif is_contains:
        found = Comparison(right, _constant_list(left))
    else:
        found = Comparison(right, [left["value"]] if left["type"] == "literal" else [])
    constants = [constant for constant in found.constants if constant is not None]
    return found._replace(constants=constants) if constants else None


def _constant_list(node: Any) -> list[Any]:
    if node["type"] == "multi_select_list":
        return [child["value"] for child in node["children"] if child["type"] == "literal"]
    return node["value"] if node["type"] == "literal" and isinstance(node["value"], list) else []


def written(value: Any) -> str:
    """A text, a number or a boolean as a constant of JMESPath."""
    if isinstance(value, int | float):
        return f"`{str(value).lower()}`"
    return f"'{value}'" if isinstance(value, str) else "`[]`"


def look_alike(first: Any, second: Any) -> bool:
    """Whether two values differ only in case or in type, as 'up' and 'UP' do, or '1' and `1`."""
    one, other = written(first), written(second)
    return one != other and one[1:-1].lower() == other[1:-1].lower()
