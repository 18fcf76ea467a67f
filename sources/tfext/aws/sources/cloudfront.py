from collections.abc import Iterator
from typing import Any

from pydantic import Field

from tfext import Record, SourceError, source
from tfext.aws import AwsQuery, Scope, fan_out
from tfext.aws.filters import any_matches, has_tags


class Options(AwsQuery):
    enabled: bool | None = Field(None, description="Only enabled, or only disabled, distributions.")
    staging: bool | None = Field(None, description="Only staging, or only primary, distributions.")
    alias: str | None = Field(None, description="A glob that one of the aliases matches, like *.example.com.")
    tags: dict[str, str] = Field({}, description="Tags that must all match. Costs a call per distribution.")


class Distribution(Record):
    id: str
    arn: str
    account_id: str
    domain_name: str
    aliases: list[str]
    enabled: bool
    staging: bool
    comment: str
    origin_domains: list[str]
    web_acl_id: str = Field(description="Empty when there is none.")


@source(key="id", permissions=["cloudfront:ListDistributions", "cloudfront:ListTagsForResource"])
def aws_cloudfront_distributions(query: Options) -> Iterator[Distribution]:
    """Every CloudFront distribution."""

    def read(scope: Scope) -> Iterator[Distribution]:
        if scope.partition == "aws-us-gov":
            raise SourceError("GovCloud has no CloudFront. Use the linked commercial account's credentials.")
        for page in scope.pages("cloudfront", "list_distributions"):
            for summary in page["DistributionList"].get("Items", []):
                distribution = _record(summary, scope)
                if _matches(distribution, query, scope):
                    yield distribution

    return fan_out(query, read, regional=False)


def _record(summary: dict[str, Any], scope: Scope) -> Distribution:
    return Distribution(
        id=summary["Id"],
        arn=summary["ARN"],
        account_id=scope.account_id,
        domain_name=summary["DomainName"],
        aliases=sorted(summary.get("Aliases", {}).get("Items", [])),
        enabled=summary["Enabled"],
        staging=summary.get("Staging", False),
        comment=summary.get("Comment", ""),
        origin_domains=sorted({origin["DomainName"] for origin in summary["Origins"].get("Items", [])}),
        web_acl_id=summary.get("WebACLId", ""),
    )


def _matches(distribution: Distribution, query: Options, scope: Scope) -> bool:
    def tags() -> Any:
        return (
            scope.client("cloudfront")
            .list_tags_for_resource(Resource=distribution.arn)["Tags"]
            .get("Items", [])
        )

    return (
        query.enabled in (None, distribution.enabled)
        and query.staging in (None, distribution.staging)
        and any_matches(query.alias, distribution.aliases, any_case=True)
        and has_tags(query.tags, tags)
    )
