"""AwsQuery: the fields and rules of AwsOptions as a pydantic model."""

from typing import TYPE_CHECKING

from tfext.authoring.models import Query, query_like
from tfext.aws.options import AwsOptions

if TYPE_CHECKING:  # type checkers cannot see into a class that is made at run time

    class AwsQuery(Query):
        regions: list[str] | None = None
        profile: str | None = None
        shared_config_file: str | None = None
        role_arns: list[str] | None = None
        external_id: str | None = None
        organization_role: str | None = None
        exclude_account_ids: list[str] = []
        allowed_account_ids: list[str] | None = None
        concurrency: int = 32

else:
    AwsQuery = query_like(AwsOptions, "AwsQuery", __name__)
