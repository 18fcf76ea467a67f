"""Reads every account and region of a query."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from botocore.exceptions import BotoCoreError

from tfext.aws.accounts import Account, find_accounts
from tfext.aws.failures import explained
from tfext.aws.parallel import in_parallel
from tfext.aws.query import AwsQuery
from tfext.aws.regions import named_regions, no_region
from tfext.aws.scope import Scope
from tfext.aws.session import Session
from tfext.errors import SourceError

R = TypeVar("R")


def fan_out(query: AwsQuery, read: Callable[[Scope], Iterable[R]], *, regional: bool = True) -> Iterator[R]:
    """All that `read` yields for each account and region, or for each account if not `regional`.

    The calls run on threads. If one fails, so does the whole run.
    """
    try:
        session = Session(query)
        regions = named_regions(session, query)
    except BotoCoreError as error:
        raise SourceError(f"Cannot use the AWS configuration: {error}") from error
    if regional and not regions:
        raise no_region()
    home = regions[0] if regions else "us-east-1"
    session.core.set_config_variable("region", home)
    accounts = find_accounts(session, query, home)

    def read_all(where: tuple[Account, str]) -> list[R]:
        account, region = where
        place = f"account {account.id}" + (f" in {region}" if regional else "")
        with explained(session, place):
            return list(read(Scope(session, account, region, place)))

    places = [(account, region) for account in accounts for region in (regions if regional else [home])]
    for records in in_parallel(read_all, places, query.concurrency, session.cancelled):
        yield from records
