"""JMESPath, checked against the model. A misspelled field gives null, which would read as an empty list."""

from dataclasses import dataclass
from typing import Any

import jmespath
from jmespath import exceptions, functions

from tfext.aws.list_operation import secrets
from tfext.errors import SourceError, quote, suggest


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

    @functions.signature()
    def _func_account_id(self) -> str:
        return self.account_id

    @functions.signature()
    def _func_region(self) -> str:
        return self.region


class Expression:
    def __init__(self, field: str, text: str, given: Kind) -> None:
        self._subject = f"Query field {quote(field)}"
        try:
            self._compiled = jmespath.compile(text)
        except (exceptions.JMESPathError, RecursionError) as error:
            position = getattr(error, "lex_position", None) or getattr(error, "lexer_position", 0)
            raise SourceError(f"{self._subject} is not valid JMESPath at character {position + 1}.") from None
        self.gives = self._walk(self._compiled.parsed, given)

    def search(self, value: Any, place: Place) -> Any:
        try:
            return self._compiled.search(value, jmespath.Options(custom_functions=place))
        except exceptions.JMESPathTypeError as error:  # its own text holds the value
            raise SourceError(
                f"{self._subject} gives {error.function_name}() a {error.actual_type}, and it takes "
                f"{' or '.join(error.expected_types)}. Use to_string() or not_null()."
            ) from None
        except (exceptions.JMESPathError, TypeError, ValueError) as error:
            raise SourceError(f"{self._subject} cannot be evaluated: {error}") from None

    def _walk(self, node: Any, given: Kind) -> Kind:
        kind, children = node["type"], node["children"]
        if kind == "field":
            return self._field(node["value"], given)
        if kind in ("current", "identity", "slice"):
            return given
        if kind == "index":
            return element_of(given)
        if kind in ("subexpression", "index_expression", "pipe"):
            for child in children:
                given = self._walk(child, given)
            return given
        if kind == "flatten":
            element = element_of(self._walk(children[0], given))
            return [element_of(element) if type_of(element) == "list" else element]
        if kind in ("projection", "filter_projection", "value_projection"):
            element = self._projected(self._walk(children[0], given), kind == "value_projection")
            return [self._walk(child, element) for child in children[1:]][:1]
        if kind == "or_expression":
            left, right = (self._walk(child, given) for child in children)
            return right if left is None else left
        if kind == "multi_select_dict":
            return {pair["value"]: self._walk(pair["children"][0], given) for pair in children}
        if kind == "function_expression":
            self._call(node["value"], children, given)
        else:
            for child in children:
                self._walk(child, given)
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

    def _call(self, name: str, arguments: list[Any], given: Kind) -> None:
        if name not in Place.FUNCTION_TABLE:
            raise SourceError(
                f"{self._subject} calls an unknown function. {suggest(name, Place.FUNCTION_TABLE)}"
            )
        plain = [self._walk(argument, given) for argument in arguments if argument["type"] != "expref"]
        for argument in arguments:
            if argument["type"] == "expref" and plain:
                self._walk(argument["children"][0], element_of(plain[0]))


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
