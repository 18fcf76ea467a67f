"""Works out from the model what a JMESPath expression gives. A misspelled field would give null, and no error."""

from dataclasses import dataclass
from typing import Any

from jmespath import functions

from tfext.aws.list_operation import secrets
from tfext.errors import SourceError, quote, suggest
from tfext.listing.expressions import Expression


@dataclass(frozen=True)
class Secret:
    name: str
    shape: Any


# What an expression gives: a botocore shape, a Secret, a dict or one-element list of these, or None if unknown.
Kind = Any


class Place(functions.Functions):
    """Adds account_id() and region()."""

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


def kind_of(expression: Expression, given: Kind) -> Kind:
    """What the expression gives for a value of that kind. Refuses a field that the model lacks."""
    return _Walker(expression.subject).walk(expression.tree, given)


class _Walker:
    def __init__(self, subject: str) -> None:
        self._subject = subject

    def walk(self, node: Any, given: Kind) -> Kind:
        kind, children = node["type"], node["children"]
        if kind == "field":
            return self._field(node["value"], given)
        if kind in ("current", "identity", "slice"):
            return given
        if kind == "index":
            return element_of(given)
        if kind in ("subexpression", "index_expression", "pipe"):
            for child in children:
                given = self.walk(child, given)
            return given
        if kind == "flatten":
            element = element_of(self.walk(children[0], given))
            return [element_of(element) if type_of(element) == "list" else element]
        if kind in ("projection", "filter_projection", "value_projection"):
            element = self._projected(self.walk(children[0], given), kind == "value_projection")
            return [self.walk(child, element) for child in children[1:]][:1]
        if kind == "or_expression":
            left, right = (self.walk(child, given) for child in children)
            return right if left is None else left
        if kind == "multi_select_dict":
            return {pair["value"]: self.walk(pair["children"][0], given) for pair in children}
        if kind == "function_expression":
            self._call(children, given)
        else:
            for child in children:
                self.walk(child, given)
        return None

    def _field(self, name: str, given: Kind) -> Kind:
        if isinstance(given, Secret):
            return Secret(given.name, self._field(name, given.shape))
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
        is_secret = not isinstance(given, dict) and secrets.bears_secret(given, name)
        return Secret(name, members[name]) if is_secret else _unless_open(members[name])

    def _projected(self, whole: Kind, of_values: bool) -> Kind:
        if of_values:
            return whole.value if type_of(whole) == "map" and not isinstance(whole, Secret) else None
        return element_of(whole)

    def _call(self, arguments: list[Any], given: Kind) -> None:
        plain = [self.walk(argument, given) for argument in arguments if argument["type"] != "expref"]
        for argument in arguments:
            if argument["type"] == "expref" and plain:
                self.walk(argument["children"][0], element_of(plain[0]))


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
