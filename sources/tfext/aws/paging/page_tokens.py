"""How an operation pages: from botocore's paginator, or else from the names in its model."""

import re
from dataclasses import dataclass
from typing import Any

from botocore.exceptions import DataNotFoundError

_TOKEN = re.compile(
    r"(?i)(next|page|nextpage|pagination|continuation)token|(next)?(cursor|\w*marker)|position|nextindex"
)
_MORE = re.compile(r"(?i)(is)?truncated|has_?more\w*|more(results|available)\w*")
_GOES_ON = re.compile(r"(?i)next\w*(token|marker|cursor|index)|lastevaluated(?!time)\w+")


@dataclass(frozen=True)
class Tokens:
    """All but the keys of `following` are JMESPath on a page."""

    following: dict[str, str]  # for each parameter, where its next value is
    more: list[str]  # flags that say whether the page is the last
    unusable: list[str]  # tokens that no parameter takes
    by_last_item: bool = False  # the next value is the name of the last item, which a user may also give
    ends_on_repeat: bool = False  # there is always a token, and at the end it is the one that was sent


def tokens_of(core: Any, operation: Any, parameters: dict[str, Any] | None = None) -> Tokens:
    """`parameters` matter only to a log, which can be read from either end."""
    outputs = output_fields(operation.output_shape)
    inputs = operation.input_shape.members if operation.input_shape else {}
    if {"nextForwardToken", "nextBackwardToken"} <= outputs.keys() and "startFromHead" in inputs:
        onward = "nextForwardToken" if (parameters or {}).get("startFromHead") else "nextBackwardToken"
        return Tokens({name: onward for name in inputs if _named(_TOKEN, name)}, [], [], ends_on_repeat=True)
    more = [path for path, shape in outputs.items() if shape.type_name == "boolean" and _named(_MORE, path)]
    try:
        config = core.get_paginator_model(operation.service_model.service_name).get_paginator(operation.name)
    except (DataNotFoundError, ValueError):
        following = _inferred(inputs, outputs)
        if not following and (by_last_item := _last_items(inputs, outputs, more)):
            return Tokens(by_last_item, more, [], by_last_item=True)
        unusable = [path for path in outputs if _named(_GOES_ON, path) and path not in following.values()]
        return Tokens(following, more, unusable)
    following = dict(zip(_as_list(config["input_token"]), _as_list(config["output_token"]), strict=True))
    return Tokens(following, _as_list(config.get("more_results", more)), [])


def output_fields(shape: Any) -> dict[str, Any]:
    """The page's fields, and those of a structure that wraps its list, as CloudFront's do."""
    found = dict(shape.members) if shape else {}
    for name, member in list(found.items()):
        if member.type_name == "structure" and any(m.type_name == "list" for m in member.members.values()):
            found |= {f"{name}.{inner}": field for inner, field in member.members.items()}
    return found


def _inferred(inputs: dict[str, Any], outputs: dict[str, Any]) -> dict[str, str]:
    by_name = {path.rpartition(".")[2].lower(): path for path in reversed(outputs)}
    following = {}
    for name, shape in inputs.items():
        stem = re.sub(r"^(exclusive)?start", "", name.lower())
        # Where both exist, Marker only repeats the request and NextMarker leads on.
        candidates = [
            f"next{stem}",
            *([f"lastevaluated{stem}"] if name.startswith("Exclusive") else []),
            *([name.lower()] if _named(_TOKEN, name) and shape.type_name != "list" else []),
        ]
        if path := next((by_name[candidate] for candidate in candidates if candidate in by_name), None):
            following[name] = path
    return following


def _last_items(inputs: dict[str, Any], outputs: dict[str, Any], more: list[str]) -> dict[str, str]:
    """For lists that go on from their last item, as HasMoreTags and ExclusiveStartTagKey do from Tags[-1].Key."""
    starts = [name for name in inputs if name.startswith("ExclusiveStart")]
    lists = [path for path, shape in outputs.items() if shape.type_name == "list"]
    if not more or len(starts) != 1 or len(lists) != 1:
        return {}
    item = outputs[lists[0]].member
    if item.type_name == "string":
        return {starts[0]: f"{lists[0]}[-1]"}
    fields = [name for name in getattr(item, "members", {}) if starts[0].endswith(name)]
    return {starts[0]: f"{lists[0]}[-1].{max(fields, key=len)}"} if fields else {}


def _named(pattern: re.Pattern[str], path: str) -> bool:
    return bool(pattern.fullmatch(path.rpartition(".")[2]))


def _as_list(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value
