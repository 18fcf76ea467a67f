from collections.abc import Iterator
from typing import Any

from botocore import xform_name
from pydantic import Field

from tfext import SourceError, source
from tfext.aws import AwsQuery, Scope
from tfext.aws.anything.expressions import Place
from tfext.aws.anything.operations import check_allowed, find_operation, is_global
from tfext.aws.anything.parameters import check_below_limit, checked_parameters
from tfext.aws.anything.selection import Selection
from tfext.aws.failures import explained_configuration
from tfext.aws.fanout import fan_out_in
from tfext.aws.session import Session
from tfext.aws.tokens import tokens_of
from tfext.errors import quote


class Options(AwsQuery):
    service: str = Field(description="As boto3 names it, like ec2 or wafv2.")
    operation: str = Field(description="In either spelling: ListIPSets or list_ip_sets.")
    parameters: dict[str, Any] = Field({}, description="The operation's parameters, less paging tokens.")
    items: str | None = Field(None, description="JMESPath to the list in a page. Default: its only list.")
    key_field: str | None = Field(None, description="JMESPath on an item. Default: the item, if it is text.")
    value_field: str | None = Field(
        None, description="JMESPath on an item; @ is all of it. Default: the key."
    )
    allow_operation: bool = Field(False, description="Run a read that is not named List or Describe.")
    allow_sensitive: bool = Field(
        False, description="Return fields that can hold secrets. They end up in state."
    )


@source(key="JMESPath")
def aws_list(query: Options) -> Iterator[tuple[Any, Any]]:
    """Whatever an AWS list operation returns, from every page.

    It needs the operation's own IAM action. Build its archive with --aws-service for each service.
    """
    with explained_configuration():
        session = Session(query)
        operation = find_operation(session.core, query.service, query.operation)
    check_allowed(operation, query.allow_operation)
    paging, regional = tokens_of(session.core, operation).following, not is_global(session.core, operation)
    parameters = checked_parameters(operation, query.parameters, paging)
    selection = Selection(operation, query.items, query.key_field, query.value_field, query.allow_sensitive)

    def read(scope: Scope) -> Iterator[tuple[Any, Any, Place]]:
        place = Place(
            scope.account_id, scope.region if regional else "global"
        )  # or keys would follow AWS_REGION
        for page in scope.pages(query.service, xform_name(operation.name), **parameters):
            if not paging:
                check_below_limit(operation, parameters, page)
            yield from ((key, value, place) for key, value in selection.pairs(page, place))

    first_seen: dict[str, Place] = {}
    for key, value, place in fan_out_in(session, query, read, regional):
        if (other := first_seen.setdefault(str(key), place)) is not place:
            raise SourceError(
                f"The key {quote(key)} is in account {other.account_id} in {other.region}, and in account "
                f"{place.account_id} in {place.region}, so one would be lost.\nPut both in the key: "
                "key_field = \"join('/', [account_id(), region(), FIELD])\", with your key as FIELD."
            )
        yield key, value
