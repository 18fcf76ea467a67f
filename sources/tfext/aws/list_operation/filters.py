"""Checks the tests in `where` and `items` against the model, and makes times compare as times."""

import re
from typing import Any

from tfext.aws.list_operation.output_types import Kind, Walker, element_of, seconds_since_1970, type_of
from tfext.errors import SourceError, suggest
from tfext.listing.comparisons import CONSTANTS, comparison_in, look_alike
from tfext.listing.filters import Filtering, Where

# For each type of the model, the constants that it can equal, and one as JMESPath.
_CONSTANTS: dict[str, tuple[tuple[type, ...], str]] = {
    "string": CONSTANTS["string"],
    "timestamp": ((str,), "'2030-01-31T12:00:00Z'"),
    "boolean": CONSTANTS["boolean"],
    "list": CONSTANTS["array"],
    **dict.fromkeys(("structure", "map"), CONSTANTS["object"]),
    **dict.fromkeys(("integer", "long", "float", "double"), CONSTANTS["number"]),
}
_ORDERS = ("lt", "lte", "gt", "gte")
_INSTANT = r"\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-][\d:]+)"


class FilterWalker(Walker):
    """Also refuses a comparison with a constant that the field can never equal."""

    def __init__(self, expression: Filtering, parent: Kind = None) -> None:
        super().__init__(expression.subject, parent)
        self._expression = expression

    def check(self, given: Kind, never_filled: dict[Any, str]) -> Kind:
        """What the expression gives. Fields that the model cannot vouch for are left for it to watch."""
        gives = self.walk(self._expression.tree, given)
        self._expression.trust(node for node, _ in self.known_fields)
        for node, kind in self.known_fields:
            if advice := next((advice for shape, advice in never_filled.items() if shape is kind), None):
                self._expression.insist(node, advice)
        return gives

    def walk(self, node: Any, given: Kind) -> Kind:
        if node["type"] == "field" and node["value"] == "null":  # people write == null, and it works
            return None
        comparison = comparison_in(node)
        if not comparison and node["type"] != "comparator":
            return super().walk(node, given)
        sides = node["children"]
        kinds = [self._walk_side(side, given, is_right=side is sides[1]) for side in sides]
        has_time = "timestamp" in map(type_of, kinds)
        if comparison:
            kind = kinds[sides.index(comparison.side)]
            kind = element_of(kind) if comparison.is_of_elements else kind
            if getattr(kind, "enum", None):
                self._expression.hold_to_case(node)
            for constant in comparison.constants:
                if not any(look_alike(constant, other) for other in self._expression.constants):
                    self._check_constant(constant, kind)
            # The model does not know a time behind a function, or one that a service sends as text.
            has_time |= node["value"] in _ORDERS and bool(
                re.fullmatch(_INSTANT, str(comparison.constants[0]))
            )
        # As text, an offset or a fraction of a second would sort wrongly.
        if node["type"] == "comparator" and has_time:
            sides[:] = [
                {"type": "function_expression", "value": "epoch", "children": [side]} for side in sides
            ]
        return None

    def _walk_side(self, side: Any, given: Kind, is_right: bool) -> Kind:
        try:
            return self.walk(side, given)
        except SourceError as error:
            if is_right and side["type"] == "field":
                raise SourceError(
                    f"{error}\nWrite text as 'text', and other values as `true` or `5`."
                ) from None
            raise

    def _check_constant(self, constant: Any, kind: Kind) -> None:
        types, example = _CONSTANTS.get(type_of(kind) or "", ((), ""))
        if types and type(constant) not in types:
            raise SourceError(
                f"{self._subject} compares a {type_of(kind)} with another kind of value. Write it like {example}."
            )
        if type_of(kind) == "timestamp" and constant:
            try:
                seconds_since_1970(constant)
            except (ValueError, OverflowError):
                raise SourceError(
                    f"{self._subject} compares a timestamp with text that is no time. Write it like {example}."
                ) from None
        # Replies do not always keep to the model's case, as with EC2's Platform.
        choices = getattr(kind, "enum", None)
        if choices and constant.lower() not in map(str.lower, choices) and self._is_wrong(constant, choices):
            raise SourceError(
                f"{self._subject} compares with a value that AWS does not know. {suggest(constant, choices)}\n"
                "If the value is new, build the archive again with --upgrade, or compare to_string(FIELD)."
            )

    def _is_wrong(self, unknown: str, choices: list[str]) -> bool:
        """A filter in `items` may name a value that is newer than the model, so only a slip counts there."""
        import difflib

        return isinstance(self._expression, Where) or bool(
            not re.search(r"[0-9]", unknown)
            and difflib.get_close_matches(unknown.lower(), list(map(str.lower, choices)), 1, cutoff=0.8)
        )
