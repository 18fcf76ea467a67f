"""Takes keys and values from items: `unnest`, `where`, `key_field` and `value_field`."""

import dataclasses
from typing import Any

from tfext.aws.list_operation import secrets
from tfext.aws.list_operation.filters import FilterWalker
from tfext.aws.list_operation.options import ListOptions
from tfext.aws.list_operation.output_types import (
    Kind,
    Place,
    PlaceAndParent,
    element_of,
    joined_kind,
    kind_of,
    members_of,
    secrets_in,
    type_of,
)
from tfext.errors import SourceError, quote, suggest
from tfext.listing.picking import Picker
from tfext.redaction import keep_secret

_COLLECTIONS = ("structure", "list", "map")


class Selection:
    """`item` is the kind of a listed item, and `answers` has the kind of each answer that joins it."""

    def __init__(
        self, query: ListOptions, item: Kind, answers: dict[str, Kind], never_filled: dict[Any, str]
    ) -> None:
        self._unnest, parent = query.unnest, None
        if query.unnest:
            _check_unnest(query.unnest, answers)
            item, parent = element_of(answers[query.unnest]), joined_kind(item, answers)
        elif answers:
            if type_of(item) == "string" and not query.key_field:
                query = dataclasses.replace(query, key_field="value")
            item = joined_kind(item, answers)
        self.picker = Picker(query, functions=PlaceAndParent)
        key, value = (kind_of(picked, item, parent) for picked in (self.picker.key, self.picker.value))
        _check_key(key)
        in_key = secrets_in([key])
        names = in_key | secrets_in([value])
        if self.picker.where:
            walker = FilterWalker(self.picker.where, parent)
            walker.check(item, never_filled)
            names |= walker.secrets_read
        if names and not query.allow_sensitive:
            raise secrets.refusal(names)
        self._key_is_secret = bool(in_key)

    def pairs(self, item: secrets.Masked, place: Place) -> list[tuple[Any, Any]]:
        pairs = item.get(lambda value: self._select(value, place))
        if self._key_is_secret:
            keep_secret(*(str(key) for key, _ in pairs))  # errors name keys
        return pairs

    def _select(self, item: Any, place: Place) -> list[tuple[Any, Any]]:
        if not self._unnest:
            return list(self.picker.pairs([item], place, str(place)))
        return list(self.picker.pairs(item[self._unnest] or [], PlaceAndParent(place, item), str(place)))


def _check_unnest(name: str, answers: dict[str, Kind]) -> None:
    if name not in answers:
        raise SourceError(f'Query field "unnest" must name a call in "each". {suggest(name, answers)}')
    if type_of(answers[name]) != "list":
        raise SourceError(
            f'Query field "unnest" needs a list, and the call {quote(name)} gives one reply.\n'
            'Set "items" in that call to a list in its reply.'
        )


def _check_key(gives: Kind) -> None:
    if type_of(gives) in _COLLECTIONS:
        members = members_of(gives) if type_of(gives) == "structure" else {}
        plain = [name for name, member in members.items() if type_of(member) == "string"]
        raise SourceError(
            'Query field "key_field" must pick text or a number from each item, as JMESPath. '
            + (suggest("", plain) if plain else "")
        )
