"""The `where` of a query. JMESPath gives null for a misspelled field, which would drop items with no error."""

import contextlib
import copy
import re
import threading
from collections.abc import Iterable, Iterator
from typing import Any

from jmespath import exceptions
from jmespath.functions import Functions
from jmespath.visitor import Options, TreeInterpreter

from tfext.errors import SourceError, note, quote, suggest
from tfext.listing.expressions import Expression

_MOST_NEIGHBOURS = 200
# For each type of JSON Schema, the constants that it can equal, and one as JMESPath.
CONSTANTS: dict[str, tuple[tuple[type, ...], str]] = {
    "string": ((str,), "'text'"),
    "boolean": ((bool,), "`true`"),
    "integer": ((int, float), "`5`"),
    "number": ((int, float), "`5`"),
    "array": ((list,), "contains(LIST, 'text'), or pick one element with (LIST | [0])"),
    "object": ((dict,), "OBJECT.FIELD == 'text'"),
}


class Where(Expression):
    """Tests items, and remembers which of its fields no item has had. Threads may share it."""

    def __init__(self, text: str, functions: type[Functions] = Functions) -> None:
        super().__init__('Query field "where"', text, functions)
        # JMESPath shares its trees, and a family may adapt this one.
        self._compiled = copy.deepcopy(self._compiled)
        self.tree = self._compiled.parsed
        self._conditions = list(_conditions(self.tree, passes_when=True))
        self._lock = threading.Lock()

    def trust(self, fields: Iterable[Any]) -> None:
        """Stops watching these nodes of the expression, because the API's model has vouched for them."""
        for node in fields:
            for condition in self._conditions:
                condition.unseen.pop(id(node), None)

    def passes(self, item: Any, functions: Functions | None = None) -> bool:
        passed = _is_true(self.search(item, functions))
        with self._lock:
            for condition in self._conditions:
                if condition.unseen or condition.untyped:
                    condition.observe(item, functions, passed)
        return passed

    def check(self) -> None:
        """After the last item, fails if a field that none of them has dropped items, or is a slip of the pen."""
        for condition in self._conditions:
            for node, (written, needed) in condition.lookalikes.items():
                if node in condition.untyped:
                    raise SourceError(
                        f"{self.subject} compares with {written}, and the items hold {needed}, which is never equal.\n"
                        f"Write {needed}."
                    )
            for node, neighbours in condition.looked_among.items():
                if name := condition.unseen.get(node):
                    problem = f"{self.subject} looks for {quote(name)}, which no item has."
                    if neighbours and name not in ("true", "false"):
                        problem += f" {suggest(name, neighbours)}"
                    if condition.has_dropped or node in condition.compared_with or _is_slip(name, neighbours):
                        raise SourceError(
                            f"{problem}\nWrite text as 'text', and other values as `true` or `5`. "
                            "If all items may lack the field, write not_null(FIELD, '')."
                        )
                    note(problem)


class _Condition:
    """One of the tests that &&, || and ! join. Each is watched alone, so that none hides another."""

    def __init__(self, tree: Any, passes_when: bool) -> None:
        self._tree, self._passes_when = tree, passes_when
        self.unseen = {id(node): node["value"] for node in _required_fields(tree)}
        self.looked_among: dict[int, set[str]] = {}  # the names that were there instead
        self.has_dropped = False
        # In state != "off", the right side is a field too.
        sides = tree["children"] if tree["type"] == "comparator" else []
        self.compared_with = (
            set() if any(s["type"] == "literal" for s in sides) else {id(s) for s in sides[1:]}
        )
        # Comparisons with a constant like '1' or `1`, until an item shows that its type is right.
        self.untyped = {id(node): constant for node, constant in _ambiguous_comparisons(tree)}
        self.lookalikes: dict[int, tuple[str, str]] = {}  # the constant as written, and as an item has it

    def observe(self, item: Any, functions: Functions | None, passed: bool) -> None:
        # It may fail alone where another condition guards it.
        with contextlib.suppress(exceptions.JMESPathError, TypeError, ValueError):
            holds = _is_true(_Watcher(self, functions).visit(self._tree, item))
            self.has_dropped |= not passed and holds != self._passes_when


class _Watcher(TreeInterpreter):
    def __init__(self, condition: _Condition, functions: Functions | None) -> None:
        super().__init__(Options(custom_functions=functions))
        self._condition = condition

    def visit_field(self, node: Any, value: Any) -> Any:
        names = value if isinstance(value, dict) else {}
        if node["value"] in names:
            self._condition.unseen.pop(id(node), None)
        elif value is not None:
            neighbours = self._condition.looked_among.setdefault(id(node), set())
            if len(neighbours) < _MOST_NEIGHBOURS:
                neighbours.update(names)
        return names.get(node["value"])

    def visit_comparator(self, node: Any, value: Any) -> Any:
        if (constant := self._condition.untyped.get(id(node))) is not None:
            other = next(
                (child for child in node["children"] if child["type"] != "literal"), node["children"][0]
            )
            found = self.visit(other, value)
            if type(found) is type(constant):
                del self._condition.untyped[id(node)]
            elif _written(found)[1:-1] == _written(constant)[1:-1]:
                self._condition.lookalikes[id(node)] = (_written(constant), _written(found))
        return super().visit_comparator(node, value)


def _conditions(node: Any, passes_when: bool) -> Iterator[_Condition]:
    if node["type"] in ("and_expression", "or_expression", "not_expression"):
        for child in node["children"]:
            yield from _conditions(child, passes_when != (node["type"] == "not_expression"))
    else:
        yield _Condition(node, passes_when)


def _required_fields(node: Any) -> Iterator[Any]:
    """The fields that have no default from not_null() or from || and a constant."""
    kind, children = node["type"], [child for child in node["children"] if isinstance(child, dict)]
    if kind == "field" and node["value"] != "null":  # people write == null, and it works
        yield node
    has_default = (kind == "function_expression" and node["value"] == "not_null") or (
        kind == "or_expression" and children[1]["type"] == "literal"
    )
    for child in [] if has_default else children:
        yield from _required_fields(child)


def _ambiguous_comparisons(node: Any) -> Iterator[tuple[Any, Any]]:
    for child in node["children"]:
        if isinstance(child, dict):
            yield from _ambiguous_comparisons(child)
            is_constant = node["type"] == "comparator" and child["type"] == "literal"
            if is_constant and re.fullmatch(r"true|false|-?[0-9.]+", _written(child["value"])[1:-1]):
                yield node, child["value"]


def _written(value: Any) -> str:
    """A text, a number or a boolean as a constant of JMESPath."""
    if isinstance(value, int | float):
        return f"`{str(value).lower()}`"
    return f"'{value}'" if isinstance(value, str) else ""


def _is_slip(name: str, neighbours: set[str]) -> bool:
    import difflib

    return name in ("true", "false") or bool(difflib.get_close_matches(name, neighbours, 1, cutoff=0.85))


def _is_true(value: object) -> bool:
    """As JMESPath has it, where 0 is true."""
    return value is not False and value not in (None, "", [], {})
