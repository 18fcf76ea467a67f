"""Reads every account and region of a query."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar, cast

from tfext.aws.client.accounts import Account, find_accounts
from tfext.aws.client.failures import explained, explained_configuration
from tfext.aws.client.regions import choose_regions, enabled_regions
from tfext.aws.client.session import Session
from tfext.aws.client.sharing import SharedClients
from tfext.aws.options import AwsOptions
from tfext.aws.scope import Scope
from tfext.listing.parallel import in_parallel

if TYPE_CHECKING:
    from tfext.aws.query import AwsQuery

R = TypeVar("R")


def fan_out(
    query: "AwsOptions | AwsQuery", read: Callable[[Scope], Iterable[R]], *, regional: bool = True
) -> Iterator[R]:
    """All that `read` yields for each account and region, or for each account if not `regional`.

    The calls run on threads. If one fails, so does the whole run.
    """
    options = cast(AwsOptions, query)  # both have the same fields
    with explained_configuration():
        session = Session(options)
    yield from fan_out_in(session, options, read, regional)


def fan_out_in(
    session: Session, query: AwsOptions, read: Callable[[Scope], Iterable[R]], regional: bool
) -> Iterator[R]:
    with explained_configuration():
        regions = choose_regions(session, query, regional)
    session.core.set_config_variable("region", regions.home)
    accounts = find_accounts(session, query, regions.home)
    shared = SharedClients(session)

    def places_of(account: Account) -> list[tuple[Account, str]]:
        if not regional:
            return [(account, regions.home)]
        return [
            (account, region) for region in regions.named or enabled_regions(session, account, regions.home)
        ]

    def read_all(where: tuple[Account, str]) -> list[R]:
        account, region = where
        place = f"account {account.id}" + (f" in {region}" if regional else "")
        with explained(session, place):
            return list(read(Scope(session, shared, account, region, place)))

    places = [
        p for found in in_parallel(places_of, accounts, query.concurrency, session.cancelled) for p in found
    ]
    for records in in_parallel(read_all, places, query.concurrency, session.cancelled):
        yield from records
