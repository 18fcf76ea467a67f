"""The query fields of aws-list."""

from typing import Annotated, Any

from tfext.authoring.markers import NotEmpty
from tfext.authoring.struct import Struct
from tfext.aws.options import AwsOptions
from tfext.listing.picking import Picking


class EachOptions(Struct):
    operation: Annotated[str, "In either spelling."]
    parameters: Annotated[dict[str, str], "For each parameter, JMESPath on the item."] = {}
    service: Annotated[str | None, "Default: the list's own."] = None
    items: Annotated[str | None, "JMESPath to the list in a page of the answer."] = None
    absent_on: Annotated[list[str], "The error codes that mean that the item has none. They give null."] = []


class ListOptions(AwsOptions, Picking):
    service: Annotated[str, "As boto3 names it, like ec2 or wafv2."]
    operation: Annotated[str, "In either spelling: ListIPSets or list_ip_sets."]
    parameters: Annotated[dict[str, Any], "The operation's parameters, less paging tokens."] = {}
    items: Annotated[str | None, "JMESPath to the list in a page. Default: its only list."] = None
    each: Annotated[
        dict[str, EachOptions], "Calls to make for each item. An answer joins the item under its call's name."
    ] = {}
    unnest: Annotated[
        str | None,
        NotEmpty(),
        "A name in each. Its elements become the items, and parent() gives their item.",
    ] = None
    allow_operation: Annotated[bool, "Run a read that is not named List or Describe."] = False
    allow_sensitive: Annotated[bool, "Return fields that can hold secrets. They end up in state."] = False
