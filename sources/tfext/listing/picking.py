"""Picks items from a reply, and a key and a value from each item."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any, ClassVar

from jmespath.functions import Functions

from tfext.authoring.markers import NotEmpty
from tfext.authoring.struct import Struct
from tfext.errors import SourceError
from tfext.listing.expressions import Expression
from tfext.listing.filters import Filtering, Where


class Picking(Struct):
    """The query fields of a source that lists anything. Such a source yields each key with its value."""

    _picks_keys: ClassVar[bool] = True  # so @source leaves key_field and value_field to it

    items: Annotated[str | None, "JMESPath to the list in a reply."] = None
    where: Annotated[
        str | None, NotEmpty(), "A JMESPath test that an item must pass, like state == 'active'."
    ] = None
    key_field: Annotated[str | None, "JMESPath on an item. Default: the item, if it is text."] = None
    value_field: Annotated[str | None, "JMESPath on an item; @ is all of it. Default: the key."] = None

    def pairs(self, items: Iterable[Any]) -> Iterator[tuple[Any, Any]]:
        """The key and the value of each item. The expressions are checked before the first item is read."""
        picker = Picker(self)

        def checked_at_the_end() -> Iterator[tuple[Any, Any]]:
            yield from picker.pairs(items)
            picker.check_filters()

        return checked_at_the_end()


class Picker:
    """The compiled expressions of a query. `functions` may add to JMESPath's own."""

    def __init__(
        self, query: Picking, default_items: str = "@", functions: type[Functions] = Functions
    ) -> None:
        def compiled(field: str, text: str) -> Expression:
            return Expression(f'Query field "{field}"', text, functions)

        self.items = Filtering('Query field "items"', query.items or default_items, functions)
        self.where = Where(query.where, functions) if query.where else None
        self.key = compiled("key_field", query.key_field or "@")
        self.value = compiled("value_field", query.value_field) if query.value_field else self.key

    def items_in(self, reply: Any, functions: Functions | None = None) -> list[Any] | None:
        """The list in a reply, or None if nothing is there. Only some APIs mean an empty list by that."""
        items = self.items.search(reply, functions)
        if not isinstance(items, list | None):
            raise not_a_list()
        return items

    def pairs(
        self, items: Iterable[Any], functions: Functions | None = None, place: str = ""
    ) -> Iterator[tuple[Any, Any]]:
        """`place` says where the items are from, as in "account 123456789012 in us-east-1"."""
        for item in items:
            if self.where and not self.where.passes(item, functions):
                continue
            key = self.key.search(item, functions)
            value = key if self.value is self.key else self.value.search(item, functions)
            if key is None or value is None:
                raise SourceError(
                    f"{(self.key if key is None else self.value).subject} finds nothing in an item"
                    f"{place and ' of ' + place}.\n"
                    "Check its spelling. Pick a field that every item has, give a default with not_null(FIELD, 'none'), "
                    'or filter with where = "FIELD".'
                )
            yield key, value

    def check_filters(self) -> None:
        """Call it after the last `pairs` of a run. Fails if a test could not have held for any item."""
        self.items.check()
        if self.where:
            self.where.check()


def not_a_list() -> SourceError:
    return SourceError('Query field "items" must give a list. Put a single thing in brackets, like [Table].')
