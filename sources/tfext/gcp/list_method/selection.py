"""Takes keys and values from a method's pages, after checking the expressions against its document."""

from typing import Any

from jmespath import functions

from tfext.errors import SourceError, join_names, suggest
from tfext.gcp.list_method.filters import checked_result
from tfext.gcp.list_method.method import Method
from tfext.gcp.list_method.options import ListOptions
from tfext.gcp.list_method.secrets import refusal
from tfext.listing.picking import Picker, not_a_list
from tfext.redaction import keep_secret


class Place(functions.Functions):
    """Where a request reads. Adds project() and location() to JMESPath."""

    def __init__(self, project: str | None, location: str | None) -> None:
        self.project, self.location = project, location

    def __str__(self) -> str:
        named = [self.project and f"project {self.project}", self.location and f"location {self.location}"]
        return " in ".join(filter(None, named))

    @functions.signature()
    def _func_project(self) -> str:
        return _known("project", self.project)

    @functions.signature()
    def _func_location(self) -> str:
        return _known("location", self.location)


def _known(kind: str, name: str | None) -> str:
    if name is None or name == "-":
        raise SourceError(
            f"{kind}() is not known here, because the query names no single {kind} for each request.\n"
            "Use a field of the item instead, such as name, selfLink or zone."
        )
    return name


class Selection:
    def __init__(self, method: Method, query: ListOptions) -> None:
        self._method, self._allows_secrets, schemas = method, query.allow_sensitive, method.schemas
        self.picker = picker = Picker(query, query.items or _only_list(method), Place)
        listed = checked_result(method.document, picker.items, method.reply)
        if listed.get("type", "any") not in ("array", "any"):
            raise not_a_list()
        self._is_declared = listed.get("type") == "array"
        item = schemas.inner(listed)
        if picker.where:
            checked_result(method.document, picker.where, item)
        key, value = schemas.result_of(picker.key, item), schemas.result_of(picker.value, item)
        if key.get("type") in ("object", "array"):
            texts = [name for name, field in schemas.fields(key).items() if field.get("type") == "string"]
            raise SourceError(
                f'Query field "key_field" must pick text or a number from each item. {suggest("name", texts)}'
            )
        self._is_key_secret = bool(schemas.secrets_in(key))
        if not query.allow_sensitive and (names := schemas.secrets_in(key) | schemas.secrets_in(value)):
            raise refusal(names)

    def pairs(self, page: dict[str, Any], place: Place) -> list[tuple[Any, Any]]:
        pairs = self._pick(page, place)
        if self._allows_secrets:
            keep_secret(*(str(key) for key, _ in pairs if self._is_key_secret))  # errors name keys
            return pairs
        # A function can hide from the document's check what it reads. The outcome cannot.
        hidden: set[str] = set()
        masked = self._method.schemas.masked(page, self._method.reply, hidden)
        try:
            is_same = not hidden or self._pick(masked, place) == pairs
        except SourceError:
            is_same = False
        if not is_same:
            raise refusal(hidden)
        return pairs

    def _pick(self, page: dict[str, Any], place: Place) -> list[tuple[Any, Any]]:
        items = self.picker.items_in(page, place)
        if items is None and not self._is_declared:  # Google leaves out a declared list that is empty
            raise SourceError(
                f'Query field "items" finds nothing in a reply of {self._method.name}.\n'
                "If that means an empty list, end the expression with: || `[]`"
            )
        return list(self.picker.pairs(items or [], place, str(place)))


def _only_list(method: Method) -> str:
    if "items" in method.lists:
        return "items"
    if len(method.lists) > 1:
        raise SourceError(
            f'{method.name} returns several lists. Set "items" to one of: {join_names(method.lists)}.'
        )
    return method.lists[0]
