"""Finds the list that an `items` expression starts from, before it filters or projects.

Paging must count that list. A page that a filter has emptied is not the end.
"""

from collections.abc import Set
from typing import Any

from jmespath.visitor import TreeInterpreter

from tfext.errors import SourceError
from tfext.listing.expressions import Expression, nodes_of

_PROJECTIONS = ("projection", "filter_projection", "flatten")
ORDERING = {"sort", "sort_by", "reverse"}
_CUTTING = {"slice", "max", "max_by", "min", "min_by", "length", "sum", "avg", "join"}
_CHAINS = ("subexpression", "pipe", "index_expression")


class Rows:
    def __init__(self, items: Expression) -> None:
        self._items, self._start = items, _before_projection(items.tree)
        self.names = [node["value"] for node in nodes_of(items.tree) if node["type"] == "field"]
        self.is_filtered = "filter_projection" in _node_types(items.tree)
        # Inside a function or beside ||, a projection cannot be taken off.
        self.are_countable = not _node_types(self._start) & {*_PROJECTIONS, "value_projection"}

    def lacks_field(self, body: Any) -> bool:
        """Whether there are rows, and the expression names a field that is nowhere in `body`."""
        values, missing = [body], set(self.names)
        for value in values:
            if isinstance(value, dict):
                missing -= value.keys()
                values += value.values()
            elif isinstance(value, list):
                values += value
        return bool(missing and self.behind([], body))

    def behind(self, items: list[Any], body: Any) -> list[Any]:
        """The rows in `body`, in which the expression found `items`."""
        if self._start is self._items.tree:
            return items
        rows = TreeInterpreter().visit(self._start, body)
        return rows if isinstance(rows, list) else items


def refuse_page_by_page(items: Expression, action: str, also: Set[str] = frozenset()) -> None:
    """For a list that turns out to have several pages. `also` has further steps that it cannot take."""
    steps = _steps_on_list(items.tree)
    if steps & {*_CUTTING, *also} or (steps & ORDERING and "index" in steps):
        raise SourceError(
            f"{action} gave several pages, and items would sort, slice or count each alone.\n"
            "Give items the plain list, and do the rest with where, value_field or Terraform's functions."
        )


def _steps_on_list(node: Any) -> set[str]:
    """The kinds of node and the functions that work on the whole list, and not on each of its elements."""
    children = node["children"][:1] if node["type"] in _PROJECTIONS else node["children"]
    own = node["value"] if node["type"] == "function_expression" else node["type"]
    if own == "slice" and children in ([None, None, None], [None, None, -1]):  # it keeps every element
        own = "reverse" if children[2] else "identity"
    below = [child for child in children if isinstance(child, dict) and child["type"] != "expref"]
    return {own}.union(*map(_steps_on_list, below))


def _before_projection(node: Any) -> Any:
    if node["type"] in _PROJECTIONS:
        return _before_projection(node["children"][0])
    if node["type"] in _CHAINS:
        for index, child in enumerate(node["children"]):
            start = [] if child["type"] == "slice" else [_before_projection(child)]
            if not start or start[0] is not child:
                return {"type": "subexpression", "children": [*node["children"][:index], *start]}
    return node


def _node_types(tree: Any) -> set[str]:
    return {node["type"] for node in nodes_of(tree)}
