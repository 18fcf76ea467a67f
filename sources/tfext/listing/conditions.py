"""Watches one condition on every item, for signs that it could never have held."""

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from jmespath import exceptions
from jmespath.functions import Functions
from jmespath.visitor import Options, TreeInterpreter

from tfext.errors import quote, suggest
from tfext.listing.comparisons import CONSTANTS, Comparison, comparison_in, look_alike, written

_MOST_NEIGHBOURS = 200
_OF_A_LIST = ("projection", "filter_projection", "flatten", "index_expression")
_KINDS = {str: "string", bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}


class Finding(NamedTuple):
    problem: str
    fix: str | None  # None for what is only worth a note
    is_certain: bool = False  # no other items could make the condition right


class Condition:
    """One of the tests that &&, || and ! join. Each is watched alone, so that none hides another."""

    def __init__(self, tree: Any, passes_when: bool, spellings: set[str]) -> None:
        self._tree, self._passes_when = tree, passes_when
        self._has_dropped = False
        # Nodes are known by their ids. These fields have been in no item so far.
        self.unseen = {id(node): node["value"] for node in _required_fields(tree)}
        self.looked_among: dict[int, set[str]] = {}  # the names that were there instead
        self.spellings = spellings  # of every constant in the expression, which may allow for several
        self.vouched: set[int] = set()
        self.enums: set[int] = set()  # comparisons of a field that has one spelling for each value
        self._advice: dict[int, str] = {}
        # What is still to be shown by some item, with what has spoken against it.
        self.open: dict[tuple[int, str], Finding | None] = dict.fromkeys(_questions(tree))

    def insist(self, field: Any, advice: str) -> None:
        if any(node is field for node in _own_nodes(self._tree)):
            self.unseen[id(field)], self._advice[id(field)] = field["value"], advice

    def observe(self, item: Any, functions: Functions | None, passed: bool) -> None:
        if self.unseen or self.open:
            # It may fail alone where another condition guards it.
            with contextlib.suppress(exceptions.JMESPathError, TypeError, ValueError):
                holds = is_true(_Watcher(self, functions).visit(self._tree, item))
                self._has_dropped |= not passed and holds != self._passes_when

    def findings(self) -> Iterator[Finding]:
        yield from filter(None, self.open.values())
        for node, neighbours in self.looked_among.items():
            if not (name := self.unseen.get(node)):
                continue
            problem = f"looks for {quote(name)}, which no item has."
            if node in self._advice:
                yield Finding(problem, self._advice[node], is_certain=True)
            elif node in self.vouched:
                yield from [Finding(problem, None)] if self._has_dropped else []
            else:
                if neighbours and name not in ("true", "false"):
                    problem += f" {suggest(name, neighbours)}"
                fix = (
                    "Write text as 'text', and other values as `true` or `5`. "
                    "If all items may lack the field, write not_null(FIELD, '')."
                )
                is_wrong = self._has_dropped or self._is_compared_with(node) or _is_slip(name, neighbours)
                yield Finding(problem, fix if is_wrong else None)

    def _is_compared_with(self, node: int) -> bool:
        """In state != "off", the right side is a field too."""
        sides = self._tree["children"] if self._tree["type"] == "comparator" else []
        return bool(sides) and sides[0]["type"] != "literal" and id(sides[1]) == node


class _Watcher(TreeInterpreter):
    def __init__(self, condition: Condition, functions: Functions | None) -> None:
        super().__init__(Options(custom_functions=functions))
        self._condition = condition

    def visit(self, node: Any, value: Any) -> Any:
        if (id(node), "list") in self._condition.open:
            self._watch_list(node, self.visit(node["children"][0], value))
        elif self._condition.open and (comparison := _watched_comparison(node)):
            self._watch_comparison(node, comparison, self.visit(comparison.side, value))
        return super().visit(node, value)

    def visit_field(self, node: Any, value: Any) -> Any:
        names = value if isinstance(value, dict) else {}
        if node["value"] in names:
            self._condition.unseen.pop(id(node), None)
        elif value is not None:
            neighbours = self._condition.looked_among.setdefault(id(node), set())
            if len(neighbours) < _MOST_NEIGHBOURS:
                neighbours.update(names)
        return names.get(node["value"])

    def _watch_list(self, node: Any, found: Any) -> None:
        if isinstance(found, list):
            self._settle(node, "list")
        elif found is not None:
            problem = f"uses [ ] on a value of type {_KINDS.get(type(found))}, which gives nothing."
            fix = "Test the value itself, like FIELD == 'text'. If it is a list in some items only, write [FIELD][]."
            self._doubt(node, "list", Finding(problem, fix))

    def _watch_comparison(self, node: Any, comparison: Comparison, found: Any) -> None:
        values = [found]
        if comparison.is_of_elements:
            values = found if isinstance(found, list) else []
        for number, constant in enumerate(comparison.constants):
            for value in values:
                self._compare(node, number, constant, value)

    def _compare(self, node: Any, number: int, constant: Any, value: Any) -> None:
        kind = _KINDS.get(type(value))
        is_same_kind = kind == _KINDS.get(type(constant))
        if is_same_kind:
            self._settle(node, f"type {number}")
        if is_same_kind and value == constant:
            self._settle(node, f"case {number}")
        elif kind in ("array", "object"):
            problem = f"compares a value of type {kind} with another kind, which is never equal."
            fix = f"Write it like {CONSTANTS[kind][1]}. If its type varies, compare to_string(FIELD)."
            self._doubt(node, f"type {number}", Finding(problem, fix))
        elif kind and look_alike(value, constant) and written(value) not in self._condition.spellings:
            problem = f"compares with {written(constant)}, and the items hold {written(value)}, which is never equal."
            fix = f"Write {written(value)}. If you mean what you wrote, compare to_string(FIELD)."
            is_certain = id(node) in self._condition.enums
            self._doubt(
                node, f"{'case' if is_same_kind else 'type'} {number}", Finding(problem, fix, is_certain)
            )

    def _settle(self, node: Any, question: str) -> None:
        self._condition.open.pop((id(node), question), None)

    def _doubt(self, node: Any, question: str, finding: Finding) -> None:
        if (id(node), question) in self._condition.open:
            self._condition.open[id(node), question] = finding


def conditions_in(node: Any, spellings: set[str], passes_when: bool = True) -> Iterator[Condition]:
    if node["type"] in ("and_expression", "or_expression", "not_expression"):
        for child in node["children"]:
            yield from conditions_in(child, spellings, passes_when != (node["type"] == "not_expression"))
    else:
        yield Condition(node, passes_when, spellings)


def _own_children(node: Any) -> list[Any]:
    """Without the test of a filter, which has conditions of its own."""
    children = [child for child in node["children"] if isinstance(child, dict)]
    return children[:2] if node["type"] == "filter_projection" else children


def _own_nodes(tree: Any) -> list[Any]:
    return [tree, *(node for child in _own_children(tree) for node in _own_nodes(child))]


def _questions(tree: Any) -> Iterator[tuple[int, str]]:
    """Whether what is indexed is ever a list, and whether each constant has the type and the case of any value."""
    for node in _own_nodes(tree):
        if node["type"] in _OF_A_LIST:
            yield id(node), "list"
        elif comparison := _watched_comparison(node):
            for number, constant in enumerate(comparison.constants):
                yield id(node), f"type {number}"
                if isinstance(constant, str) and node["value"] in ("eq", "ne", "contains"):
                    yield id(node), f"case {number}"


def _watched_comparison(node: Any) -> Comparison | None:
    comparison = comparison_in(node)
    side = comparison.side if comparison else node
    return None if (side["type"], side.get("value")) == ("function_expression", "to_string") else comparison


def _required_fields(node: Any) -> Iterator[Any]:
    """The fields that have no default from not_null() or from || and a constant."""
    kind, children = node["type"], _own_children(node)
    if kind == "field" and node["value"] != "null":  # people write == null, and it works
        yield node
    has_default = (kind == "function_expression" and node["value"] == "not_null") or (
        kind == "or_expression" and children[1]["type"] == "literal"
    )
    for child in [] if has_default else children:
        yield from _required_fields(child)


def _is_slip(name: str, neighbours: set[str]) -> bool:
    import difflib

    return name in ("true", "false") or bool(difflib.get_close_matches(name, neighbours, 1, cutoff=0.85))


def is_true(value: object) -> bool:
    """As JMESPath has it, where 0 is true."""
    return value is not False and value not in (None, "", [], {})
