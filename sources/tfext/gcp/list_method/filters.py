"""Checks the tests in `where` and `items` against the method's document, and refuses one that would drop the wrong items."""

from typing import Any

from tfext.errors import SourceError, suggest
from tfext.gcp.list_method.schemas import Schema, Schemas
from tfext.listing.comparisons import CONSTANTS, comparison_in
from tfext.listing.filters import Filtering


def checked_result(document: dict[str, Any], expression: Filtering, given: Schema) -> Schema:
    """Fields that the document cannot vouch for, such as labels, are left for the expression to watch."""
    walker = _Walker(document)
    result = walker.result_of(expression, given)
    expression.trust(walker.declared)
    return result


class _Walker(Schemas):
    def __init__(self, document: dict[str, Any]) -> None:
        super().__init__(document)
        self.declared: list[Any] = []

    def _evaluate(self, node: dict[str, Any], given: Schema, subject: str) -> Schema:
        if node["type"] == "field" and node["value"] == "null":  # people write == null, and it works
            return {}
        if node["type"] == "field" and "properties" in given:
            self.declared.append(node)
        if not (comparison := comparison_in(node)):
            return super()._evaluate(node, given, subject)
        side, constants, is_of_elements = comparison
        schema = self._evaluate(side, given, subject)
        if is_of_elements:
            schema = self.inner(schema) if schema.get("type") == "array" else {}
        elif schema.get("format") in ("int64", "uint64") and (  # which Google sends as text
            type(constants[0]) is not str or node["value"] not in ("eq", "ne", "contains")
        ):
            as_number = {"type": "function_expression", "value": "to_number", "children": [side]}
            node["children"][node["children"].index(side)] = as_number
            schema = {"type": "integer"}
        for constant in constants:
            _check_constant(constant, schema, subject)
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
