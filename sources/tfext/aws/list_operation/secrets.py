"""Which output fields bear secrets. The model's own `sensitive` mark misses many, so names count too."""

import base64
import datetime
import re
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from tfext.errors import SourceError, join_names
from tfext.protocol.canonical import to_text

T = TypeVar("T")

_SECRET_TEXT = re.compile(
    r"(?i)(password|passphrase|secret(string|binary|value)?|credentials?|token|userdata|connectionstring|keymaterial"
    r"|(private|shared|secret|secretaccess|api|auth|stream)_?key(base64|pem)?)$"
)
_HARMLESS_TOKEN = re.compile(
    r"(?i)(^(next|client)\w*|page|pagination|continuation|idempotency|request|creation|lock|update|sequence)token$"
)
_SECRET_COLLECTION = re.compile(
    r"(?i)(environment|env|stage)?variables|environment|env|userdata|connectionproperties"
)
_BLANDLY_NAMED = {
    ("ApiKey", "id"),
    ("ApiKey", "value"),
    ("ConfigurationOptionSetting", "Value"),
    ("FunctionCodeLocation", "Location"),
    ("UsagePlanKey", "value"),
    ("VirtualInterface", "customerRouterConfig"),
}


def bears_secret(owner: Any, name: str) -> bool:
    """`name` is a member of the structure `owner`."""
    shape = owner.members[name]
    if owner.name == "ApiKey" and name == "id" and "value" in owner.members:  # only AppSync's ID is the key
        return False
    if _is_marked(shape) or (owner.name, name) in _BLANDLY_NAMED:
        return True
    if shape.type_name in ("string", "blob"):
        return bool(
            not getattr(shape, "enum", None)
            and _SECRET_TEXT.search(name)
            and not _HARMLESS_TOKEN.search(name)
        )
    return (
        shape.type_name in ("structure", "list", "map")
        and bool(_SECRET_COLLECTION.fullmatch(name))
        and (shape.type_name != "structure" or name.lower() == "userdata")
    )


def _is_marked(shape: Any) -> bool:
    inner = getattr(shape, "member", None) or getattr(shape, "value", None)
    return bool(shape.metadata.get("sensitive")) or (inner is not None and _is_marked(inner))


def secrets_within(shape: Any, seen: set[str] | None = None) -> set[str]:
    seen = set() if seen is None else seen
    if shape.name in seen:
        return set()
    seen.add(shape.name)
    if shape.type_name != "structure":
        inner = getattr(shape, "member", None) or getattr(shape, "value", None)
        return secrets_within(inner, seen) if inner else set()
    return {
        found
        for name, member in shape.members.items()
        for found in ([name] if bears_secret(shape, name) else secrets_within(member, seen))
    }


def as_json(value: Any) -> Any:
    """Times as RFC 3339 and bytes as base64, so that expressions can work on them."""
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [as_json(item) for item in value]
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return to_text(value) if isinstance(value, datetime.datetime) else value


def masked(value: Any, shape: Any, hidden: set[str]) -> Any:
    """A copy with each secret replaced. Adds the names of their fields to `hidden`."""
    if isinstance(value, list) and shape.type_name == "list":
        return [masked(item, shape.member, hidden) for item in value]
    if isinstance(value, dict) and shape.type_name == "map":
        named = {key for key in value if _SECRET_TEXT.search(key)}  # as in Cognito's client_secret
        hidden |= named
        return {
            key: None if key in named else masked(item, shape.value, hidden) for key, item in value.items()
        }
    if not (isinstance(value, dict) and shape.type_name == "structure"):
        return value
    copy = dict(value)
    for name in value.keys() & shape.members.keys():
        if value[name] and bears_secret(shape, name):
            hidden.add(name)
            copy[name] = None
        else:
            copy[name] = masked(value[name], shape.members[name], hidden)
    return copy


class Masked(NamedTuple):
    """A value, and its copy without secrets. However an expression reaches a secret, the two outcomes differ."""

    value: Any
    without: Any
    hidden: frozenset[str]  # the fields that the copy may lack

    def get(self, read: Callable[[Any], T]) -> T:
        """What `read` gives for the value, unless that draws on a secret."""
        found = read(self.value)
        if self.hidden and self._read_copy(read) != found:
            raise refusal(set(self.hidden))
        return found

    def split(self, select: Callable[[Any], list[Any]]) -> list["Masked"]:
        """Each element of the list that `select` gives, with its own copy."""
        found = select(self.value)
        copies = self._read_copy(select) if self.hidden else found
        if len(copies) != len(found):
            raise refusal(set(self.hidden))
        return [Masked(item, copy, self.hidden) for item, copy in zip(found, copies, strict=True)]

    def _read_copy(self, read: Callable[[Any], T]) -> T:
        try:
            return read(self.without)
        except SourceError:
            raise refusal(set(self.hidden)) from None


def combined(parts: list[Masked], build: Callable[[list[Any]], Any]) -> Masked:
    """What `build` makes of the parts' values, and of their copies."""
    hidden = frozenset[str]().union(*(part.hidden for part in parts))
    value = build([part.value for part in parts])
    return Masked(value, build([part.without for part in parts]) if hidden else value, hidden)


def refusal(names: set[str]) -> SourceError:
    return SourceError(
        f"The result would draw on fields that can hold secrets: {join_names(sorted(names))}.\n"
        "Terraform stores it in state. Select other fields, or set allow_sensitive = true."
    )
