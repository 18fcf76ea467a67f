"""Checks one operation of a query against the model, and reads its items from every page."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import jmespath
from botocore import xform_name
from botocore.exceptions import ClientError

from tfext.aws.list_operation import secrets
from tfext.aws.list_operation.filters import FilterWalker
from tfext.aws.list_operation.kept_defaults import kept_default_notes
from tfext.aws.list_operation.operations import check_allowed
from tfext.aws.list_operation.options import ListOptions
from tfext.aws.list_operation.output_types import Place, element_of, type_of
from tfext.aws.list_operation.parameters import checked_parameters
from tfext.aws.list_operation.secrets import Masked
from tfext.aws.list_operation.unfilled import never_filled, switched_on
from tfext.aws.paging.page_tokens import tokens_of
from tfext.aws.paging.widening import widened_pages, widenings_for
from tfext.aws.scope import Scope
from tfext.errors import SourceError, join_names
from tfext.listing.filters import Filtering
from tfext.listing.picking import not_a_list
from tfext.listing.rows import ORDERING, Rows, refuse_page_by_page

_REFUSAL = re.compile(
    r"Denied|Unauthorized|Forbidden|Validation|Invalid(Param|Input|Request)|BadRequest|UnknownParam"
)
# Operations that take many IDs succeed, and report in such a field those that they did not read.
_LEFT_OUT = re.compile(
    r"(?i)(unprocessed|failed|missing|invalid|skipped|unsuccessful)\w*|\w*(failures|errors|error(details|entries)|notfound\w*)"
)
# A list within a description, and the flag that says that it is cut short. The rest is still right.
FLAGGED_LISTS = {
    "fms:GetComplianceDetail": ("Violators", "PolicyComplianceDetail.EvaluationLimitExceeded"),
    "ssm:GetAutomationExecution": ("StepExecutions", "AutomationExecution.StepExecutionsTruncated"),
}


class Reader:
    """With `may_describe`, an operation that is no listing gives its whole reply as the one item."""

    def __init__(
        self, core: Any, operation: Any, query: ListOptions, items: str | None, may_describe: bool = False
    ) -> None:
        check_allowed(operation, query.allow_operation)
        if operation.output_shape is None:
            raise SourceError(f"{operation.name} returns nothing. Choose another operation.")
        self.operation, self._allow_sensitive = operation, query.allow_sensitive
        self._name = f"{operation.service_model.service_name}:{operation.name}"
        self._may_describe = may_describe
        tokens = tokens_of(core, operation)
        self._paging = () if tokens.by_last_item else tokens.following
        self.is_listing = bool(items) or not may_describe or _is_listing(operation, bool(tokens.following))
        self._items_text = items or (_only_list(operation) if self.is_listing else "[@]")
        self.items = Filtering('Query field "items"', self._items_text, Place)
        self.never_filled = never_filled(operation)
        listed = FilterWalker(self.items).check(operation.output_shape, self.never_filled)
        if type_of(listed) not in (None, "list"):
            raise not_a_list()
        self.item_kind = element_of(listed) if self.is_listing else operation.output_shape
        texts = [self._items_text, query.where, query.key_field, query.value_field]
        texts += [text for call in query.each.values() for text in call.parameters.values()]
        self._all_text = " ".join(filter(None, texts))
        self._left_out = [
            name
            for name, member in operation.output_shape.members.items()
            if _LEFT_OUT.fullmatch(name)
            and name not in self._items_text
            and member.type_name in ("list", "map")
        ]
        self._widened: list[str] = []
        self._unread: set[str] = set()
        self._refused: list[BaseException] = []

    def request(self, given: dict[str, Any]) -> dict[str, Any]:
        """The checked parameters, with those that the query's expressions need."""
        return switched_on(
            self.operation, checked_parameters(self.operation, given, self._paging), self._all_text
        )

    def pages(self, scope: Scope, request: dict[str, Any], place: Place) -> Iterator[list[Masked]]:
        """The items of each page."""
        widened = [rule.parameter for rule in widenings_for(self.operation, request)]
        self._widened = widened or self._widened
        service, method = self.operation.service_model.service_name, xform_name(self.operation.name)
        lengths: list[int] = []  # of the first pages that hold something
        try:
            for page in widened_pages(self.operation, request, partial(scope.pages, service, method)):
                if widened and self.is_listing:
                    self._unread.update(self._unread_lists(page))
                self._check_whole(page, place)
                items = self._items_in(page, place)
                if len(lengths) < 2 and (length := self._length_of(page, items)):
                    lengths.append(length)
                    self._check_several_pages(lengths)
                yield items
        except ClientError as error:
            if widened and _REFUSAL.search(error.response.get("Error", {}).get("Code", "")):
                self._refused.append(error)
            raise

    def advice_on(self, error: SourceError) -> str | None:
        """What to add to the error, if AWS refused a request that tfext had widened."""
        if error.__cause__ not in self._refused:
            return None
        return (
            f"To list everything, tfext added {join_names(self._widened)}. "
            'To ask for less, set your own value in "parameters".'
        )

    def notes(self, request: dict[str, Any]) -> list[str]:
        """What the operation's defaults and `items` have left out."""
        lines = kept_default_notes(self.operation, request)
        if self._unread:
            lines.append(
                f'{self.operation.name} also returned {join_names(sorted(self._unread))}, which "items" leaves '
                f"out. Join lists with [FIRST, SECOND][], or set the parameter {self._widened[0]} to choose."
            )
        return lines

    def _length_of(self, page: dict[str, Any], items: list[Masked]) -> int:
        """Of the page's longest list, or 0 if a filter in `items` passes nothing of it."""
        if Rows(self.items).is_filtered and all(item.value is None for item in items):
            return 0
        return max((len(jmespath.search(path, page) or []) for path in _lists_of(self.operation)), default=0)

    def _check_several_pages(self, lengths: list[int]) -> None:
        if len(lengths) > 1:
            # An index may lead into a wrapper that each page has once, as in Results[0].Values.
            also = {"index"} if max(lengths) > 1 else set()
            refuse_page_by_page(
                self.items, self.operation.name, {"index", *ORDERING} if self._may_describe else also
            )

    def _unread_lists(self, page: dict[str, Any]) -> set[str]:
        """The lists of a page that hold something and that `items` passes over."""
        if "*" in self._items_text.replace("[*]", ""):
            return set()
        filled = (name for name, found in page.items() if found and isinstance(found, list))
        return {name for name in filled if name not in self._items_text}

    def _check_whole(self, page: dict[str, Any], place: Place) -> None:
        field, flag = FLAGGED_LISTS.get(self._name, ("", ""))
        if field and re.search(rf"\b{field}\b", self._all_text) and jmespath.search(flag, page):
            raise SourceError(
                f"{self.operation.name} was cut short for {place}: "
                f"its {flag} is true.\nRead {field} with an operation that pages, or select other fields."
            )
        if left_out := [name for name in self._left_out if page.get(name)]:
            raise SourceError(
                f"{self.operation.name} reported {left_out[0]} for {place}, "
                f'so its list is not whole.\nCheck the parameters. items = "{left_out[0]}" shows what it left out.'
            )

    def _items_in(self, page: dict[str, Any], place: Place) -> list[Masked]:
        def select(reply: dict[str, Any]) -> list[Any]:
            items = self.items.search(reply, place)
            if not isinstance(items, list | None):
                raise not_a_list()
            return items or []  # AWS leaves an empty list out

        page = secrets.as_json({name: value for name, value in page.items() if name != "ResponseMetadata"})
        hidden: set[str] = set()
        without = page if self._allow_sensitive else secrets.masked(page, self.operation.output_shape, hidden)
        return Masked(page, without, frozenset(hidden)).split(select)


def _lists(shape: Any) -> list[str]:
    every = [name for name, member in shape.members.items() if member.type_name == "list"]
    return [name for name in every if not _LEFT_OUT.fullmatch(name)] or every


def _lists_of(operation: Any) -> list[str]:
    """The paths of the lists at the top of its reply, or else of those one level down."""
    members = operation.output_shape.members
    return _lists(operation.output_shape) or [
        f"{name}.{inner}"
        for name, shape in members.items()
        if shape.type_name == "structure"
        for inner in _lists(shape)
    ]


def _is_listing(operation: Any, pages: bool) -> bool:
    """Whether its reply is there to carry a list, and is no description that happens to hold one."""
    members = operation.output_shape.members
    carried = [shape.type_name for name, shape in members.items() if not _LEFT_OUT.fullmatch(name)]
    return bool(_lists_of(operation)) and (pages or operation.name.startswith("List") or carried == ["list"])


def _only_list(operation: Any) -> str:
    found = _lists_of(operation)
    if len(found) == 1:
        return found[0]
    if found:
        raise SourceError(
            f'{operation.name} returns several lists. Set "items" to one of: {join_names(found, 16)}.\n'
            f'To join lists, write items = "[{", ".join(found[:16])}][]".'
        )
    raise SourceError(f'{operation.name} returns no list. Set "items" to JMESPath that makes one, like [@].')
