from collections.abc import Iterator
from typing import Annotated, Any

from tfext import SourceError, Struct, source
from tfext.aws import AwsOptions, Scope, any_matches, fan_out, has_tags


class Options(AwsOptions):
    enabled: Annotated[bool | None, "Only enabled, or only disabled, distributions."] = None
    staging: Annotated[bool | None, "Only staging, or only primary, distributions."] = None
    alias: Annotated[str | None, "A glob that one of the aliases matches, like *.example.com."] = None
    tags: Annotated[dict[str, str], "Tags that must all match. Costs a call per distribution."] = {}


class Distribution(Struct):
    id: str
    arn: str
    account_id: str
    domain_name: str
    aliases: list[str]
    enabled: bool
    staging: bool
    comment: str
    origin_domains: list[str]
    web_acl_id: Annotated[str, "Empty when there is none."]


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
