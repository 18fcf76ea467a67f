"""The `where` of a query. JMESPath gives null for a misspelled field, which would drop items with no error."""

import contextlib
import threading
from collections.abc import Iterable, Iterator
from typing import Any

from jmespath import exceptions
from jmespath.functions import Functions
from jmespath.visitor import Options, TreeInterpreter

from tfext.errors import SourceError, note, quote, suggest
from tfext.listing.expressions import Expression

_MOST_NEIGHBOURS = 200


class Where(Expression):
    """Tests items, and remembers which of its fields no item has had. Threads may share it."""

    def __init__(self, text: str, functions: type[Functions] = Functions) -> None:
        super().__init__('Query field "where"', text, functions)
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
                if condition.unseen:
                    condition.observe(item, functions, passed)
        return passed

    def check(self) -> None:
        """After the last item, fails if items were dropped for a field that none of them has."""
        for condition in self._conditions:
            for node, neighbours in condition.looked_among.items():
                if name := condition.unseen.get(node):
                    problem = f"{self.subject} looks for {quote(name)}, which no item has."
                    if neighbours and name not in ("true", "false"):
                        problem += f" {suggest(name, neighbours)}"
                    if condition.has_dropped:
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


def _is_true(value: object) -> bool:
    """As JMESPath has it, where 0 is true."""
    return value is not False and value not in (None, "", [], {})
