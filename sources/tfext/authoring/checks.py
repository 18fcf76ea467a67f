"""Checks a value against an annotation, and converts it first if it comes from a query."""

import typing
from collections import abc
from collections.abc import Callable
from typing import Any, Literal

from tfext.authoring import scalars
from tfext.authoring.annotations import UNIONS, choices_of, default_text
from tfext.authoring.markers import NotEmpty, Rule

# Takes a value, and whether it is from a query. Returns it, converted if so, or raises Mismatch.
Check = Callable[[Any, bool], Any]
ForClass = Callable[[type], Check | None]

# What each kind of collection is made as, from a query's list.
_COLLECTIONS: dict[Any, Any] = {
    list: list,
    abc.Sequence: list,
    set: set,
    abc.Set: frozenset,
    frozenset: frozenset,
    tuple: tuple,
}


class Mismatch(Exception):
    """Says what was expected, and never the value. `path` leads down to it, in words."""

    def __init__(self, problem: str, *path: str, is_authors: bool = False) -> None:
        super().__init__(problem)
        self.path = list(path)
        self.is_authors = is_authors  # the author wrote the words, so they may quote the value


class Uncheckable(Exception):
    """Names the part of an annotation that there is no check for."""


def check_for(annotation: Any, for_class: ForClass) -> Check:
    """`for_class` gives the check for a class with fields, or None if it is not one."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if annotation in (Any, object):
        return lambda value, _: value
    if origin is typing.Annotated:
        return _with_rules(check_for(arguments[0], for_class), arguments[1:])
    if origin in UNIONS:
        members = [check_for(member, for_class) for member in arguments if member is not type(None)]
        return _union(members, allows_none=type(None) in arguments)
    if choices := choices_of(annotation):
        return _choice(choices, allows_none=origin is Literal and None in arguments)
    if hasattr(annotation, "__supertype__"):
        return check_for(annotation.__supertype__, for_class)
    if hasattr(annotation, "__value__") and not arguments:  # `type Name = ...`
        try:
            return check_for(annotation.__value__, for_class)
        except RecursionError:
            raise Uncheckable("a type that contains itself") from None
    cls = origin or annotation
    if cls in (dict, abc.Mapping, *_COLLECTIONS):
        inner = [
            check_for(argument, for_class) for argument in arguments or (Any, Any) if argument is not ...
        ]
        if cls in (dict, abc.Mapping):
            return _mapping(cls, *inner)
        is_fixed = cls is tuple and bool(arguments) and ... not in arguments
        return _collection(cls, inner if is_fixed else inner[:1], is_fixed)
    if isinstance(annotation, type) and not origin and (check := for_class(cls) or _scalar(cls)):
        return check
    raise Uncheckable(getattr(cls, "__name__", None) or str(annotation))


def _with_rules(check: Check, notes: tuple[object, ...]) -> Check:
    if foreign := [note for note in notes if not isinstance(note, str | Rule)]:
        raise Uncheckable(f"{getattr(foreign[0], '__name__', type(foreign[0]).__name__)} in Annotated")
    rules = [note for note in notes if isinstance(note, Rule)]

    def check_rules(value: Any, from_query: bool) -> Any:
        value = check(value, from_query)
        for rule in rules:
            if value is not None and (from_query or not isinstance(rule, NotEmpty)) and not rule.holds(value):
                raise Mismatch(f"expected {rule.expected}")
        return value

    return check_rules if rules else check


def _union(members: list[Check], allows_none: bool) -> Check:
    def check(value: Any, from_query: bool) -> Any:
        if value is None and allows_none:
            return None
        if len(members) == 1:
            return members[0](value, from_query)
        problems = []
        for converts in (False, True) if from_query else (False,):  # a member that fits as it is comes first
            for member in members:
                try:
                    return member(value, converts)
                except Mismatch as mismatch:
                    problems += [] if mismatch.is_authors else [": ".join([*mismatch.path, str(mismatch)])]
        raise Mismatch(", or ".join(dict.fromkeys(problems)).replace("or expected ", "or "))

    return check


def _choice(choices: dict[str, Any], allows_none: bool) -> Check:
    def check(value: Any, from_query: bool) -> Any:
        if value is None and allows_none:
            return None
        text = value if type(value) is str and value.isascii() else default_text(value)
        # By type too, since "1", 1 and an enum's member may all have the same text.
        if text in choices and (from_query or type(value) is type(choices[text])):
            return choices[text]
        raise Mismatch(
            f"expected one of {', '.join(choices if from_query else map(_spelled, choices.values()))}"
        )

    return check


def _spelled(choice: object) -> str:
    return f"{type(choice).__name__}.{choice.name}" if hasattr(choice, "name") else repr(choice)


def _scalar(cls: type) -> Check | None:
    if not (scalar := scalars.scalar_for(cls)):
        return None

    def check(value: Any, from_query: bool) -> Any:
        if from_query:
            try:
                return scalar.convert(value)
            except (ValueError, ArithmeticError):
                raise Mismatch(f"expected {scalar.in_query}") from None
        if not scalar.fits(value):
            raise Mismatch(f"expected {cls.__name__}, and got {type(value).__name__}")
        return value

    return check


def _collection(cls: type, elements: list[Check], is_fixed: bool) -> Check:
    def check(value: Any, from_query: bool) -> Any:
        if not isinstance(value, list if from_query else cls) or isinstance(value, str | bytes):
            raise Mismatch(
                "expected a list"
                if from_query
                else f"expected {cls.__name__}, and got {type(value).__name__}"
            )
        items: Any = value
        if is_fixed and len(items) != len(elements):
            raise Mismatch(f"expected {len(elements)} elements")
        checked: list[Any] = []
        try:
            for item in items:
                checked.append(elements[len(checked) if is_fixed else 0](item, from_query))
        except Mismatch as mismatch:
            mismatch.path.insert(0, f"element {len(checked) + 1}")
            raise
        try:
            return _COLLECTIONS[cls](checked) if from_query else value
        except TypeError:
            raise Mismatch("expected elements that a set can hold") from None

    return check


def _mapping(cls: type, key_check: Check, value_check: Check) -> Check:
    def check(value: Any, from_query: bool) -> Any:
        if not isinstance(value, cls):
            raise Mismatch(
                "expected an object" if from_query else f"expected dict, and got {type(value).__name__}"
            )
        entries: Any = value
        checked: dict[Any, Any] = {}
        for number, (key, item) in enumerate(entries.items(), 1):
            part = "key"
            try:
                key, part = key_check(key, from_query), "value"
                checked[key] = value_check(item, from_query)
            except Mismatch as mismatch:
                mismatch.path.insert(0, f"{part} {number}")
                raise
        if len(checked) < len(entries):
            raise Mismatch("expected keys that differ")  # as "1" and "01" do not, once they are numbers
        return checked if from_query else value

    return check
