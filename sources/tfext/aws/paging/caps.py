"""Finds lists that AWS ends early without giving a token: at a limit, short of a total, or with a flag."""

import re
from typing import Any

import jmespath

from tfext.aws.paging.page_tokens import Tokens, output_fields
from tfext.errors import SourceError

_LIMIT = re.compile(
    r"(?i)limit|size|max(\w*results|items|records|faces|users|recommendations|contributors|(contributor|suggestions)count)"
)
# Limits that only AWS's documentation gives. Some have no parameter.
DOCUMENTED_MAXIMUMS = {
    "cloudformation:DescribeStackResources": 100,
    "cloudwatch:GetInsightRuleReport": 100,
    "emr:DescribeJobFlows": 512,
    "sqs:ListMessageMoveTasks": 10,
}
# These take their limit only together with another parameter.
LIMITED_ONLY_WITH = {"guardduty:GetFindingsStatistics": "GroupBy"}
# A field of the page, and its value when AWS has left items out.
SIGNS = {
    "billing:GetCreditAllocationHistory": ("partialResults", True),
    "resource-explorer-2:Search": ("Count.Complete", False),
}
# A list, and the field that says how long it is over all pages.
TOTALS = {
    "cloudsearchdomain:Search": ("hits.hit", "hits.found"),
    "kendra:Query": ("ResultItems", "TotalNumberOfResults"),
}
_PAGED_ALTERNATIVES = {
    "cloudformation:DescribeStackResources": "ListStackResources",
    "emr:DescribeJobFlows": "ListClusters",
    "resource-explorer-2:Search": "ListResources",
}


class Caps:
    """Watches the pages of one listing. `parameters` is its first request, with the largest limit added."""

    def __init__(self, operation: Any, tokens: Tokens, parameters: dict[str, Any], place: str) -> None:
        self._operation, self._place = operation.name, place
        self._name = f"{operation.service_model.service_name}:{operation.name}"
        self._received = self._total = 0
        self._lists = [
            path for path, shape in output_fields(operation.output_shape).items() if shape.type_name == "list"
        ]
        self._has_items = any(path.endswith(".Items") for path in self._lists)
        self._limit_name: str | None = None
        self._limit: int | None = None
        self._most: int | None = None
        self.parameters = parameters
        if self._lists and not (tokens.following or tokens.more or self._name in TOTALS):
            self._ask_for_most(operation.input_shape.members if operation.input_shape else {})

    def _ask_for_most(self, inputs: dict[str, Any]) -> None:
        self._limit = self._most = DOCUMENTED_MAXIMUMS.get(self._name)
        companion = LIMITED_ONLY_WITH.get(self._name)
        for name, shape in inputs.items():
            if _LIMIT.fullmatch(name) and shape.type_name in ("integer", "long"):
                self._most = shape.metadata.get("max", self._most)
                if self._most and (companion is None or companion in self.parameters):
                    self.parameters = {name: self._most} | self.parameters
                self._limit_name, self._limit = name, self.parameters.get(name)
                return

    def check_page(self, page: dict[str, Any]) -> None:
        if (sign := SIGNS.get(self._name)) and jmespath.search(sign[0], page) is sign[1]:
            raise self._cut_short(f"its {sign[0]} is {str(sign[1]).lower()}")
        for wrapper in page.values():  # CloudFront counts each page's items
            if (
                isinstance(wrapper, dict)
                and wrapper.get("Quantity")
                and not wrapper.get("Items")
                and self._has_items
            ):
                raise self._cut_short(f"it counts {wrapper['Quantity']} items and gave none")
        if paths := TOTALS.get(self._name):
            items, total = (jmespath.search(path, page) for path in paths)
            self._received, self._total = self._received + len(items or []), total or 0
        if self._limit and any(len(jmespath.search(path, page) or []) >= self._limit for path in self._lists):
            allows = f"{self._limit_name or 'AWS'} allows ({self._limit})"
            can_rise = self._most is None or self._limit < self._most
            raise self._cut_short(f"it does not page, and its list is as long as {allows}", can_rise)

    def is_short_of_total(self) -> bool:
        return self._received < self._total

    def check_end(self) -> None:
        if self.is_short_of_total():
            raise self._cut_short(f"it counts {self._total} items and gave {self._received}")

    def _cut_short(self, reason: str, can_rise: bool = False) -> SourceError:
        fix = f"Raise {self._limit_name}, or narrow" if can_rise else "Narrow"
        other = _PAGED_ALTERNATIVES.get(self._name)
        return SourceError(
            f"{self._operation} was cut short for {self._place}: {reason}.\n"
            f"{fix} the list with parameters{f', or use {other}' if other else ''}."
        )
