"""Every page of an AWS listing, or an error. botocore stops quietly on a page that is cut short."""

from collections.abc import Callable, Iterator
from typing import Any

import jmespath

from tfext.aws.tokens import tokens_of
from tfext.errors import SourceError, quote, suggest

# Without a page size, these stop at their limit and give no token.
_PAGE_ONLY_IF_ASKED = {
    ("sqs", "ListQueues"): {"MaxResults": 1000},
    ("sqs", "ListDeadLetterSourceQueues"): {"MaxResults": 1000},
}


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
    name = names[method]
    tokens = tokens_of(core, service.operation_model(name))
    parameters = _PAGE_ONLY_IF_ASKED.get((service.service_name, name), {}) | parameters
    seen = set()
    while True:
        page = call(getattr(client, method), parameters)
        # Read first, in case the caller changes the page.
        following = {
            key: token for key, path in tokens.following.items() if (token := jmespath.search(path, page))
        }
        flags = [jmespath.search(path, page) for path in tokens.more]
        stranded = any(jmespath.search(path, page) for path in tokens.unusable)
        yield page
        if not any(flags) and (False in flags or not (following or stranded)):
            return
        if not following:
            raise SourceError(
                f"{name} was cut short with no token to go on from for {place}, so the list cannot be completed.\n"
                "Narrow it with parameters, or ask for a larger page."
            )
        if repr(following) in seen:
            raise SourceError(
                f"{name} repeated a paging token for {place}, so the list cannot be completed. Run again."
            )
        seen.add(repr(following))
        parameters = {
            key: value for key, value in parameters.items() if key not in tokens.following
        } | following
