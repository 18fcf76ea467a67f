"""Lists an operation in every account and region, and explains what its defaults changed."""

import re
import threading
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from botocore import xform_name
from botocore.exceptions import ClientError

from tfext.aws.client.failures import explained_configuration
from tfext.aws.client.session import Session
from tfext.aws.fanout import fan_out_in
from tfext.aws.list_operation.kept_defaults import kept_default_notes
from tfext.aws.list_operation.operations import check_allowed, find_operation, is_global
from tfext.aws.list_operation.options import ListOptions
from tfext.aws.list_operation.output_types import Place
from tfext.aws.list_operation.parameters import checked_parameters
from tfext.aws.list_operation.selection import Selection
from tfext.aws.paging.page_tokens import tokens_of
from tfext.aws.paging.widening import widened_pages, widenings_for
from tfext.aws.scope import Scope
from tfext.errors import SourceError, join_names, note, quote

_REFUSAL = re.compile(
    r"Denied|Unauthorized|Forbidden|Validation|Invalid(Param|Input|Request)|BadRequest|UnknownParam"
)


def list_pairs(query: ListOptions) -> Iterator[tuple[Any, Any]]:
    """The key and the value of everything that the query's operation returns, in every account and region."""
    with explained_configuration():
        session = Session(query)
        operation = find_operation(session.core, query.service, query.operation)
    check_allowed(operation, query.allow_operation)
    tokens, regional = tokens_of(session.core, operation), not is_global(session.core, operation)
    parameters = checked_parameters(
        operation, query.parameters, () if tokens.by_last_item else tokens.following
    )
    selection = Selection(operation, query)
    parameters |= selection.switches(parameters)
    widened = [rule.parameter for rule in widenings_for(operation, parameters)]
    unread: set[str] = set()
    refused = threading.Event()

    def read(scope: Scope) -> Iterator[tuple[Any, Any, Place]]:
        place = Place(
            scope.account_id, scope.region if regional else "global"
        )  # or keys would follow AWS_REGION
        pages = partial(scope.pages, query.service, xform_name(operation.name))
        try:
            for page in widened_pages(operation, parameters, pages):
                if widened:
                    unread.update(selection.unread_lists(page))
                yield from ((key, value, place) for key, value in selection.pairs(page, place))
        except ClientError as error:
            if widened and _REFUSAL.search(error.response.get("Error", {}).get("Code", "")):
                refused.set()
            raise

    try:
        yield from _with_unique_keys(fan_out_in(session, query, read, regional))
    except SourceError as error:
        if not refused.is_set():
            raise
        raise SourceError(
            f"{error}\nTo list everything, tfext added {join_names(widened)}. "
            'To ask for less, set your own value in "parameters".'
        ) from error
    for line in kept_default_notes(operation, parameters):
        note(line)
    if unread:
        note(
            f'{operation.name} also returned {join_names(sorted(unread))}, which "items" leaves out. '
            f"Join lists with [FIRST, SECOND][], or set the parameter {widened[0]} to choose."
        )


def _with_unique_keys(found: Iterable[tuple[Any, Any, Place]]) -> Iterator[tuple[Any, Any]]:
    first_seen: dict[str, Place] = {}
    for key, value, place in found:
        if (other := first_seen.setdefault(str(key), place)) is not place:
            raise SourceError(
                f"The key {quote(key)} is in {other}, and in {place}, so one would be lost.\nPut both in the key: "
                "key_field = \"join('/', [account_id(), region(), FIELD])\", with your key as FIELD."
            )
        yield key, value
