"""Checks a `where` against the method's document, and refuses a comparison that would drop the wrong items."""

from typing import Any

from tfext.errors import SourceError, suggest
from tfext.gcp.list_method.schemas import Schema, Schemas
from tfext.listing.where import CONSTANTS, Where


def check_where(document: dict[str, Any], where: Where, item: Schema) -> None:
    """Fields that the document cannot vouch for, such as labels, are left for `where` to watch."""
    walker = _Walker(document)
    walker.result_of(where, item)
    where.trust(walker.declared)


class _Walker(Schemas):
    def __init__(self, document: dict[str, Any]) -> None:
        super().__init__(document)
        self.declared: list[Any] = []

    def _evaluate(self, node: dict[str, Any], given: Schema, subject: str) -> Schema:
        if node["type"] == "field" and node["value"] == "null":  # people write == null, and it works
            return {}
        if node["type"] == "field" and "properties" in given:
            self.declared.append(node)
        if node["type"] != "comparator":
            return super()._evaluate(node, given, subject)
        sides = node["children"]
        for index, (side, other) in enumerate([sides, sides[::-1]]):
            schema = self._evaluate(side, given, subject)
            if other["type"] != "literal" or other["value"] is None:
                continue
            is_long = schema.get("format") in ("int64", "uint64")  # which Google sends as text
            if is_long and (type(other["value"]) is not str or node["value"] not in ("eq", "ne")):
                sides[index] = {"type": "function_expression", "value": "to_number", "children": [side]}
                schema = {"type": "integer"}
            _check_constant(other["value"], schema, subject)
        return {}


def _check_constant(constant: Any, schema: Schema, subject: str) -> None:
    types, example = CONSTANTS.get(schema.get("type", ""), ((), ""))
    if types and type(constant) not in types:
        raise SourceError(
            f"{subject} compares a value of type {schema['type']} with another kind. Write it like {example}."
        )
    if types and constant is False:
        raise SourceError(
            f"{subject} compares with `false`, and Google leaves false fields out. Write !FIELD."
        )
    if "enum" in schema and constant not in schema["enum"]:
        raise SourceError(
            f"{subject} compares with a value that Google does not know. {suggest(constant, schema['enum'])}\n"
            "If the value is new, build the archive again with --upgrade, or compare to_string(FIELD)."
        )
