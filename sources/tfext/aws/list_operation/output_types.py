"""Works out from the model what a JMESPath expression gives. A misspelled field would give null, and no error."""

from dataclasses import dataclass
from datetime import datetime, timezone
from typing import Any

from dateutil.parser import isoparse  # type: ignore[import-untyped]
from jmespath import functions

from tfext.aws.list_operation import secrets
from tfext.errors import SourceError, quote, suggest
from tfext.listing.expressions import Expression, wrong_brackets


@dataclass(frozen=True)
class Secret:
    name: str
    shape: Any


class PartlyKnown(dict[str, Any]):
    """An object that has these fields, and may have any other."""


# What an expression gives: a botocore shape, a Secret, a dict or one-element list of these, or None if unknown.
Kind = Any


class Place(functions.Functions):
    """Adds account_id(), region() and epoch()."""

    def __init__(self, account_id: str, region: str) -> None:
        self.account_id, self.region = account_id, region

    def __str__(self) -> str:
        return f"account {self.account_id} in {self.region}"

    @functions.signature()
    def _func_account_id(self) -> str:
        return self.account_id

    @functions.signature()
    def _func_region(self) -> str:
        return self.region

    @functions.signature({"types": ["string", "null"]})
    def _func_epoch(self, time: str | None) -> float | None:
        return seconds_since_1970(time) if time else None


def seconds_since_1970(text: str) -> float:
    time: datetime = isoparse(text)
    return time.replace(tzinfo=time.tzinfo or timezone.utc).timestamp()


class PlaceAndParent(Place):
    """Also adds parent(), for the elements of `unnest`."""

    def __init__(self, place: Place, parent: Any) -> None:
        super().__init__(place.account_id, place.region)
        self._parent = parent

    @functions.signature()
    def _func_parent(self) -> Any:
        return self._parent


def kind_of(expression: Expression, given: Kind, parent: Kind = None) -> Kind:
    """What the expression gives for a value of that kind. Refuses a field that the model lacks."""
    return Walker(expression.subject, parent).walk(expression.tree, given)


def joined_kind(item: Kind, answers: dict[str, Kind]) -> Kind:
    """An item with the answers of `each`. One that is no object becomes the field `value`."""
    if type_of(item) not in (None, "map", "structure"):
        return {"value": item} | answers
    if isinstance(item, Secret):
        return Secret(item.name, joined_kind(item.shape, answers))
    if type_of(item) != "structure":
        return PartlyKnown(answers)
    return {name: _member(item, name) for name in members_of(item)} | answers


class Walker:
    """Follows one expression through the model. `parent` is the kind that parent() gives."""

    def __init__(self, subject: str, parent: Kind = None) -> None:
        self._subject, self._parent = subject, parent
        self.known_fields: list[tuple[Any, Kind]] = []  # the nodes that the model vouches for
        self.secrets_read: set[str] = set()

    def walk(self, node: Any, given: Kind) -> Kind:
        kind, children = node["type"], node["children"]
        if kind == "field":
            found = self._field(node["value"], given)
            is_open = isinstance(given, PartlyKnown) and node["value"] not in given
            if type_of(given) not in (None, "map") and not is_open:
                self.known_fields.append((node, found))
            if isinstance(found, Secret):
                self.secrets_read.add(found.name)
            return found
        if kind in ("current", "identity", "slice"):
            return given
        if kind == "index":
            return self._projected(given)
        if kind in ("subexpression", "index_expression", "pipe"):
            for child in children:
                given = self.walk(child, given)
            return given
        if kind == "flatten":
            element = self._projected(self.walk(children[0], given))
            return [element_of(element) if type_of(element) == "list" else element]
        if kind in ("projection", "filter_projection", "value_projection"):
            element = self._projected(self.walk(children[0], given), kind == "value_projection")
            return [self.walk(child, element) for child in children[1:]][:1]
        if kind == "or_expression":
            left, right = (self.walk(child, given) for child in children)
            return right if left is None else left
        if kind == "multi_select_dict":
            return {pair["value"]: self.walk(pair["children"][0], given) for pair in children}
        if kind == "function_expression" and node["value"] == "parent":
            if self._parent is None:
                raise SourceError(
                    f'{self._subject} calls parent(), which only items from "unnest" have. Set that.'
                )
            return self._parent
        if kind == "function_expression":
            self._call(children, given)
        else:
            for child in children:
                self.walk(child, given)
        return None

    def _field(self, name: str, given: Kind) -> Kind:
        if isinstance(given, Secret):
            return Secret(given.name, self._field(name, given.shape))
        if isinstance(given, PartlyKnown):
            return given.get(name)
        if type_of(given) in (None, "map"):
            return given and given.value
        if type_of(given) != "structure":
            hint = (
                f"Write [].{name} for each element."
                if type_of(given) == "list"
                else "Use @ for the value itself."
            )
            raise SourceError(f"{self._subject} looks for {quote(name)} in a {type_of(given)}. {hint}")
        members = members_of(given)
        if name not in members:
            raise SourceError(
                f"{self._subject} names no field {quote(name)} of the output. {suggest(name, members)}"
            )
        return _member(given, name)

    def _projected(self, whole: Kind, of_values: bool = False) -> Kind:
        if (kind := type_of(whole)) and kind not in (("map", "structure") if of_values else ("list",)):
            raise wrong_brackets(self._subject, kind, of_values)
        if of_values:
            return whole.value if type_of(whole) == "map" and not isinstance(whole, Secret) else None
        return element_of(whole)

    def _call(self, arguments: list[Any], given: Kind) -> None:
        plain = [self.walk(argument, given) for argument in arguments if argument["type"] != "expref"]
        for argument in arguments:
            if argument["type"] == "expref" and plain:
                self.walk(argument["children"][0], element_of(plain[0]))


def _member(structure: Kind, name: str) -> Kind:
    member = members_of(structure)[name]
    is_secret = not isinstance(structure, dict) and secrets.bears_secret(structure, name)
    return Secret(name, member) if is_secret else _unless_open(member)


def _unless_open(shape: Kind) -> Kind:
    """Documents have no fixed fields, and botocore turns some JSON text into objects."""
    if shape is None or isinstance(shape, Secret | dict | list):
        return shape
    is_open = getattr(shape, "is_document_type", False) or shape.serialization.get("jsonvalue")
    return None if is_open or shape.name in ("policyDocumentType", "TemplateBody") else shape


def type_of(kind: Kind) -> str | None:
    if isinstance(kind, Secret):
        return type_of(kind.shape)
    if isinstance(kind, dict | list):
        return "structure" if isinstance(kind, dict) else "list"
    return None if kind is None else str(kind.type_name)


def members_of(kind: Kind) -> dict[str, Kind]:
    return (
        members_of(kind.shape)
        if isinstance(kind, Secret)
        else kind
        if isinstance(kind, dict)
        else dict(kind.members)
    )


def element_of(kind: Kind) -> Kind:
    if isinstance(kind, Secret):
        return Secret(kind.name, element_of(kind.shape))
    if type_of(kind) != "list":
        return None
    return kind[0] if isinstance(kind, list) else _unless_open(kind.member)


def secrets_in(kind: Kind) -> set[str]:
    if isinstance(kind, Secret):
        return {kind.name}
    if isinstance(kind, dict | list):
        return {
            name
            for inner in (kind.values() if isinstance(kind, dict) else kind)
            for name in secrets_in(inner)
        }
    return set() if kind is None else secrets.secrets_within(kind)
