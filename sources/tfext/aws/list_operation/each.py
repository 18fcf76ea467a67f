"""The calls that `each` makes for every item, and how their answers join it."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from botocore.exceptions import ClientError

from tfext.aws.client.failures import explained, explained_configuration
from tfext.aws.client.session import Session
from tfext.aws.list_operation import secrets
from tfext.aws.list_operation.operations import find_operation
from tfext.aws.list_operation.options import ListOptions
from tfext.aws.list_operation.output_types import Kind, Place, Walker, joined_kind, secrets_in, type_of
from tfext.aws.list_operation.parameters import FROM_ITEM, check_gives
from tfext.aws.list_operation.reader import Reader
from tfext.aws.list_operation.secrets import Masked
from tfext.aws.scope import Scope, narrowed
from tfext.errors import SourceError, quote
from tfext.listing.expressions import Expression
from tfext.listing.parallel import in_parallel
from tfext.protocol.wire import as_text
from tfext.redaction import keep_secret

# These say that AWS did not look, so they can never mean that there is none.
_NOT_ABSENCE = re.compile(
    r"Denied|Unauthorized|Forbidden|NotAuthorized|AuthorizationError|ExpiredToken|Throttl|TooManyRequests"
    r"|RequestLimitExceeded|SlowDown|Internal|ServiceUnavailable|Timeout|Signature|InvalidAccessKey|AllAccessDisabled"
)
_STATUSES_OF_ABSENCE = (400, 404, 405, 409)
_ABSENT = Masked(None, None, frozenset())


class Listed(NamedTuple):
    item: Masked
    place: Place
    scope: Scope


class Call:
    """One entry of `each`, checked against the model. `item` is the kind of a listed item."""

    def __init__(self, session: Session, query: ListOptions, name: str, item: Kind) -> None:
        self.name, self._session, options = name, session, query.each[name]
        self._absent_on = options.absent_on
        with _prefixed(f'In the call {quote(name)} of "each":'):
            if name == "value" and type_of(item) == "string":
                raise SourceError("That name holds the item itself, which is text. Choose another.")
            if code := next(filter(_NOT_ABSENCE.search, options.absent_on), None):
                raise SourceError(
                    f"{quote(code)} does not say that an item has none, so absent_on cannot take it.\n"
                    'Leave out the items that cannot be read with a filter in "items".'
                )
            with explained_configuration():
                operation = find_operation(session.core, options.service or query.service, options.operation)
            self.reader = Reader(session.core, operation, query, options.items, may_describe=True)
            self._parameters = {
                parameter: Expression(f"The parameter {quote(parameter)}", text, Place)
                for parameter, text in options.parameters.items()
            }
            self.outline = self.reader.request(
                {
                    parameter: expression.tree["value"] if expression.tree["type"] == "literal" else FROM_ITEM
                    for parameter, expression in self._parameters.items()
                }
            )
            self._secret_parameters = self._check_parameters(joined_kind(item, {}), query.allow_sensitive)
        self.kind: Kind = [self.reader.item_kind] if self.reader.is_listing else self.reader.item_kind

    def _check_parameters(self, item: Kind, allow_sensitive: bool) -> set[str]:
        """Returns those that draw on a secret."""
        secret = set()
        for name, expression in self._parameters.items():
            walker = Walker(expression.subject)
            try:
                gives = walker.walk(expression.tree, item)
            except SourceError as error:
                raise SourceError(
                    f"{error}\nIt is JMESPath on the item. Write fixed text as 'text'."
                ) from None
            check_gives(name, self.reader.operation.input_shape.members[name], type_of(gives))
            if names := walker.secrets_read | secrets_in(gives):
                if not allow_sensitive:
                    raise secrets.refusal(names)
                secret.add(name)
        return secret

    def answer(self, listed: Listed) -> Masked:
        """The whole list or the one reply, or null for a code in `absent_on`."""
        item, place, scope = listed
        given = item.get(
            lambda value: {
                name: found.search(_as_object(value), place) for name, found in self._parameters.items()
            }
        )
        keep_secret(*(as_text(given[name] or "") for name in self._secret_parameters))  # AWS may repeat them
        region = _own_region(item.value, self.reader.operation) or scope.region
        label = f"{self._name_item(given)} of {place}"
        found: list[Masked] = []
        pages = 0
        with explained(self._session, label), _prefixed(f"In the call {quote(self.name)} for {label}:"):
            request = self._request(given)
            try:
                for page in self.reader.pages(narrowed(scope, region, str(place)), request, place):
                    found += page
                    pages += 1
            except ClientError as error:
                # After a first page, the same code means that the list broke off.
                if pages or error.response.get("Error", {}).get("Code") not in self._absent_on:
                    raise
                if error.response["ResponseMetadata"]["HTTPStatusCode"] not in _STATUSES_OF_ABSENCE:
                    raise
                return _ABSENT
            if pages > 1 and not self.reader.is_listing:
                raise SourceError(
                    f'{self.reader.operation.name} gave several replies. Set items = "[@]" there to get them all.'
                )
        return secrets.combined(found, list) if self.reader.is_listing else found[0]

    def _request(self, given: dict[str, Any]) -> dict[str, Any]:
        for name, value in given.items():
            if self.outline.get(name) is FROM_ITEM and _is_missing(value):
                raise SourceError(
                    f"The parameter {quote(name)} finds nothing in the item, and without it AWS could answer "
                    'for other things.\nLeave such items out with a filter in "items", like LIST[?FIELD].'
                )
        return self.reader.request(given)

    def _name_item(self, given: dict[str, Any]) -> str:
        shown = [
            f"{name} {quote(as_text(value))}"
            for name, value in given.items()
            if self.outline.get(name) is FROM_ITEM
            and name not in self._secret_parameters
            and value is not None
        ]
        return f"the item with {', '.join(shown[:2])}" if shown else "an item"


def with_answers(
    session: Session, calls: list[Call], items: Sequence[Listed], concurrency: int
) -> Iterator[Listed]:
    """The items in their order, each joined by the answer of every call."""

    def join(values: list[Any]) -> dict[str, Any]:
        return _as_object(values[0]) | {
            call.name: value for call, value in zip(calls, values[1:], strict=True)
        }

    tasks = [(call, listed) for listed in items for call in calls]
    answers = in_parallel(lambda task: task[0].answer(task[1]), tasks, concurrency, session.cancelled)
    try:
        for listed in items:
            yield listed._replace(item=secrets.combined([listed.item, *(next(answers) for _ in calls)], join))
    finally:
        session.cancelled.set()  # if the reader stops early, the calls that are left have no use


def _as_object(item: Any) -> dict[str, Any]:
    return item if isinstance(item, dict) else {"value": item}


def _own_region(item: Any, operation: Any) -> str | None:
    """S3 lists the buckets of all regions together, and answers for each only in its own."""
    is_s3 = operation.service_model.service_name == "s3" and isinstance(item, dict)
    return item.get("BucketRegion") if is_s3 else None


def _is_missing(value: Any) -> bool:
    """AWS reads an empty parameter as one that was not given."""
    if isinstance(value, dict | list):
        return not value or any(map(_is_missing, value.values() if isinstance(value, dict) else value))
    return value is None or value == ""


@contextlib.contextmanager
def _prefixed(first_line: str) -> Iterator[None]:
    try:
        yield
    except SourceError as error:
        raise SourceError(f"{first_line}\n{error}") from None
