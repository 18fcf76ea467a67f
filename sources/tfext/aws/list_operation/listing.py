"""Lists an operation in every account and region, and explains what its defaults changed."""

from collections.abc import Iterable, Iterator
from typing import Any

from tfext.aws.client.failures import explained_configuration
from tfext.aws.client.session import Session
from tfext.aws.fanout import fan_out_in
from tfext.aws.list_operation.each import Call, Listed, with_answers
from tfext.aws.list_operation.operations import find_operation, is_global
from tfext.aws.list_operation.options import ListOptions
from tfext.aws.list_operation.output_types import Place
from tfext.aws.list_operation.reader import Reader
from tfext.aws.list_operation.selection import Selection
from tfext.aws.scope import Scope
from tfext.errors import SourceError, note, quote


def list_pairs(query: ListOptions) -> Iterator[tuple[Any, Any]]:
    """The key and the value of everything that the query's operation returns, in every account and region."""
    with explained_configuration():
        session = Session(query)
        operation = find_operation(session.core, query.service, query.operation)
    reader = Reader(session.core, operation, query, query.items)
    request, regional = reader.request(query.parameters), not is_global(session.core, operation)
    calls = [Call(session, query, name, reader.item_kind) for name in query.each]
    requests = {reader: request} | {call.reader: call.outline for call in calls}
    never_filled = {shape: advice for each in requests for shape, advice in each.never_filled.items()}
    selection = Selection(query, reader.item_kind, {call.name: call.kind for call in calls}, never_filled)

    def read(scope: Scope) -> Iterator[Listed]:
        place = Place(scope.account_id, scope.region if regional else "global")  # or keys follow AWS_REGION
        return (Listed(item, place, scope) for page in reader.pages(scope, request, place) for item in page)

    def pick(items: Iterable[Listed]) -> Iterator[tuple[Any, Any, Place]]:
        return (
            (key, value, place) for item, place, _ in items for key, value in selection.pairs(item, place)
        )

    try:
        if calls:
            # The lists end before the calls start, so that together they stay within `concurrency`.
            items = list(fan_out_in(session, query, read, regional))
            found = pick(with_answers(session, calls, items, query.concurrency))
        else:  # picking at once keeps no more than a page of whole items
            found = fan_out_in(session, query, lambda scope: pick(read(scope)), regional)
        yield from _with_unique_keys(found)
    except SourceError as error:
        for each in requests:
            if advice := each.advice_on(error):
                raise SourceError(f"{error}\n{advice}") from error
        raise
    selection.picker.check_filters()
    for each, parameters in requests.items():
        each.items.check(only_if_certain=True)  # the model has checked what else can be told
        for line in each.notes(parameters):
            note(line)


def _with_unique_keys(found: Iterable[tuple[Any, Any, Place]]) -> Iterator[tuple[Any, Any]]:
    first_seen: dict[str, Place] = {}
    for key, value, place in found:
        if (other := first_seen.setdefault(str(key), place)) is not place:
            raise SourceError(
                f"The key {quote(key)} is in {other}, and in {place}, so one would be lost.\nPut both in the key: "
                "key_field = \"join('/', [account_id(), region(), FIELD])\", with your key as FIELD."
            )
        yield key, value
