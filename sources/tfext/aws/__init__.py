"""For sources that read AWS: shared query fields, and reading many accounts and regions at once."""

from tfext.exports import on_demand

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tfext.aws.arns.lookups import IMPORT_PERMISSIONS, import_targets
    from tfext.aws.arns.resource_types import check_resource_types
    from tfext.aws.fanout import fan_out
    from tfext.aws.filters import any_matches, has_tags
    from tfext.aws.list_operation.listing import list_pairs
    from tfext.aws.list_operation.options import ListOptions
    from tfext.aws.options import AwsOptions
    from tfext.aws.query import AwsQuery
    from tfext.aws.scope import Scope

__all__ = [
    "IMPORT_PERMISSIONS",
    "AwsOptions",
    "AwsQuery",
    "ListOptions",
    "Scope",
    "any_matches",
    "check_resource_types",
    "fan_out",
    "has_tags",
    "import_targets",
    "list_pairs",
]
_HOMES = {
    "IMPORT_PERMISSIONS": "tfext.aws.arns.lookups",
    "AwsOptions": "tfext.aws.options",
    "AwsQuery": "tfext.aws.query",
    "ListOptions": "tfext.aws.list_operation.options",
    "Scope": "tfext.aws.scope",
    "any_matches": "tfext.aws.filters",
    "check_resource_types": "tfext.aws.arns.resource_types",
    "fan_out": "tfext.aws.fanout",
    "has_tags": "tfext.aws.filters",
    "import_targets": "tfext.aws.arns.lookups",
    "list_pairs": "tfext.aws.list_operation.listing",
}
if not TYPE_CHECKING:
    __getattr__ = on_demand(__name__, _HOMES)
