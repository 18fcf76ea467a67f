"""Every page of an AWS listing, or an error. botocore stops quietly on a page that is cut short."""

from collections.abc import Callable, Iterator
from typing import Any

import jmespath

from tfext.aws.paging.caps import Caps
from tfext.aws.paging.page_tokens import Tokens, tokens_of
from tfext.errors import SourceError, quote, suggest
from tfext.listing.paging import follow_pages

# What a listing needs in order to reach its end, unless the caller says otherwise.
FIRST_REQUEST: dict[str, dict[str, Any]] = {
    "cloudsearchdomain:Search": {"size": 10000},
    "kendra:Query": {"PageSize": 100},
    "logs:GetLogEvents": {"startFromHead": True},
    "s3:ListBuckets": {"MaxBuckets": 10000},  # accounts with a raised quota must page
    # Without a page size, these stop at their limit and give no token.
    "sqs:ListDeadLetterSourceQueues": {"MaxResults": 1000},
    "sqs:ListQueues": {"MaxResults": 1000},
}
# The token stands for these, and AWS rejects a request that has both.
NOT_WITH_TOKEN = {
    "kinesis:ListShards": ("StreamName", "StreamCreationTimestamp", "ExclusiveStartShardId", "ShardFilter"),
    "kinesis:ListStreamConsumers": ("StreamCreationTimestamp",),
    "kinesis:ListStreams": ("ExclusiveStartStreamName",),
}
# The parameters for a page's number and size, and how many items all the pages can reach.
NUMBERED = {"kendra:Query": ("PageNumber", "PageSize", 100)}


def all_pages(
    core: Any,
    client: Any,
    method: str,
    parameters: dict[str, Any],
    place: str,
    call: Callable[[Any, dict[str, Any]], Any] = lambda method, given: method(**given),
) -> Iterator[Any]:
    names, service = client.meta.method_to_api_mapping, client.meta.service_model
    if method not in names:
        raise SourceError(
            f"{service.service_name} has no operation {quote(method)}. {suggest(method, names)}"
        )
    operation = service.operation_model(names[method])
    name = f"{service.service_name}:{operation.name}"
    inputs = operation.input_shape.members if operation.input_shape else {}
    first = {key: value for key, value in FIRST_REQUEST.get(name, {}).items() if key in inputs} | parameters
    tokens = tokens_of(core, operation, first)
    caps = Caps(operation, tokens, first, place)
    spent = {*tokens.following, *NOT_WITH_TOKEN.get(name, ())}

    def read(position: dict[str, Any]) -> tuple[Any, dict[str, Any] | None]:
        request = {
            key: value for key, value in caps.parameters.items() if not (position and key in spent)
        } | position
        page = call(getattr(client, method), request)
        caps.check_page(page)
        following = (
            _next_number(name, request, caps) if name in NUMBERED else _next_tokens(tokens, request, page)
        )
        if following is None:
            caps.check_end()
        elif not following:
            raise SourceError(
                f"{operation.name} was cut short with no token to go on from for {place}, "
                "so the list cannot be completed.\nNarrow it with parameters, or ask for a larger page."
            )
        return page, following

    yield from follow_pages(read, dict[str, Any](), f"{operation.name} for {place}")


def _next_tokens(tokens: Tokens, request: dict[str, Any], page: Any) -> dict[str, Any] | None:
    """The parameters that lead on: None after the last page, and empty if there is more but no way to it."""
    following = {
        key: token for key, path in tokens.following.items() if (token := jmespath.search(path, page))
    }
    if tokens.ends_on_repeat and following.items() <= request.items():
        return None
    flags = [jmespath.search(path, page) for path in tokens.more]
    stranded = any(jmespath.search(path, page) for path in tokens.unusable)
    is_last = not any(flags) and (False in flags or not (following or stranded))
    return None if is_last else following


def _next_number(name: str, request: dict[str, Any], caps: Caps) -> dict[str, Any] | None:
    number, size, reach = NUMBERED[name]
    current = request.get(number, 1)
    goes_on = caps.is_short_of_total() and 0 < current * request.get(size, reach) < reach
    return {number: current + 1} if goes_on else None
