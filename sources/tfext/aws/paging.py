"""Every page of an AWS listing, or an error. botocore stops quietly on a page that is cut short."""

from collections.abc import Iterator
from typing import Any

import jmespath
from botocore.exceptions import DataNotFoundError

from tfext.errors import SourceError


def all_pages(core: Any, client: Any, method: str, parameters: dict[str, Any], place: str) -> Iterator[Any]:
    name = client.meta.method_to_api_mapping[method]
    try:
        config = core.get_paginator_model(client.meta.service_model.service_name).get_paginator(name)
    except (DataNotFoundError, ValueError):
        raise SourceError(f"botocore cannot page {name}. Call it through scope.client().") from None
    inputs, outputs = (_as_list(config[side]) for side in ("input_token", "output_token"))
    seen = set()
    while True:
        page = getattr(client, method)(**parameters)
        yield page
        tokens = [jmespath.search(output, page) or None for output in outputs]
        more = jmespath.search(config["more_results"], page) if "more_results" in config else None
        if more is False or not (more or any(tokens)):
            return
        if not any(tokens) or repr(tokens) in seen:
            problem = (
                "repeated a paging token" if any(tokens) else "was cut short with no token to go on from"
            )
            raise SourceError(f"{name} {problem} for {place}, so the list cannot be completed. Run again.")
        seen.add(repr(tokens))
        parameters = {key: value for key, value in parameters.items() if key not in inputs}
        parameters.update({key: token for key, token in zip(inputs, tokens, strict=True) if token})


def _as_list(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value
