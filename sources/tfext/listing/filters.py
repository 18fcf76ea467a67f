"""The expressions that can drop items: `where`, and `items` with a filter.

JMESPath gives null for a misspelled field and false for a value of another type, and neither is an error.
"""

import threading
from collections.abc import Iterable
from typing import Any

from jmespath.functions import Functions
from jmespath.visitor import Options, TreeInterpreter

from tfext.errors import SourceError, note
from tfext.listing.comparisons import comparison_in, written
from tfext.listing.conditions import conditions_in, is_true
from tfext.listing.expressions import Expression, nodes_of


class Filtering(Expression):
    """Remembers what its tests have met, so that `check` can judge them at the end. Threads may share it."""

    def __init__(self, subject: str, text: str, functions: type[Functions] = Functions) -> None:
        super().__init__(subject, text, functions)
        comparisons = list(filter(None, map(comparison_in, nodes_of(self.tree))))
        self.constants = [constant for comparison in comparisons for constant in comparison.constants]
        spellings = set(map(written, self.constants))
        self._by_test = {id(test): list(conditions_in(test, spellings)) for test in self._tests()}
        self._conditions = [condition for found in self._by_test.values() for condition in found]
        self._lock = threading.Lock()
        for comparison in comparisons:
            if comparison.side["type"] == "not_expression" and type(comparison.constants[0]) is not bool:
                raise SourceError(
                    f"{subject} compares the outcome of ! with a constant, which is never equal.\n"
                    "Write FIELD != 'text', or put the comparison in brackets: !(FIELD == 'text')."
                )

    def _tests(self) -> list[Any]:
        return [node["children"][2] for node in nodes_of(self.tree) if node["type"] == "filter_projection"]

    def trust(self, fields: Iterable[Any]) -> None:
        """These nodes may be in no item, because the API's model has vouched for them."""
        vouched = {id(node) for node in fields}
        for condition in self._conditions:
            condition.vouched |= vouched

    def insist(self, field: Any, advice: str) -> None:
        """This node must be in some item, whatever its test makes of a missing field."""
        for condition in self._conditions:
            condition.insist(field, advice)

    def hold_to_case(self, comparison: Any) -> None:
        """This node compares an enum, so a value in another case is a mistake whatever other items there are."""
        for condition in self._conditions:
            condition.enums.add(id(comparison))

    def _interpreter(self, functions: Functions | None) -> TreeInterpreter:
        return _Observer(self, functions) if self._by_test else super()._interpreter(functions)

    def observe(self, node: Any, item: Any, functions: Functions | None, outcome: Any) -> None:
        if conditions := self._by_test.get(id(node)):
            with self._lock:
                for condition in conditions:
                    condition.observe(item, functions, is_true(outcome))

    def check(self, only_if_certain: bool = False) -> None:
        """After the last item, fails if a test could not have held for any of them. Lesser doubts are notes."""
        for condition in self._conditions:
            for problem, fix, is_certain in condition.findings():
                if fix and (is_certain or not only_if_certain):
                    raise SourceError(f"{self.subject} {problem}\n{fix}")
                note(f"{self.subject} {problem}")


class Where(Filtering):
    """A test of a whole item."""

    def __init__(self, text: str, functions: type[Functions] = Functions) -> None:
        super().__init__('Query field "where"', text, functions)

    def _tests(self) -> list[Any]:
        return [self.tree, *super()._tests()]

    def passes(self, item: Any, functions: Functions | None = None) -> bool:
        return is_true(self.search(item, functions))


class _Observer(TreeInterpreter):
    def __init__(self, expression: Filtering, functions: Functions | None) -> None:
        super().__init__(Options(custom_functions=functions))
        self._expression, self._given_functions = expression, functions

    def visit(self, node: Any, value: Any) -> Any:
        outcome = super().visit(node, value)
        self._expression.observe(node, value, self._given_functions, outcome)
        return outcome
