from collections.abc import Iterator
from typing import Annotated, Any, Literal

from tfext import Struct, source
from tfext.aws import AwsOptions, Scope, any_matches, fan_out, has_tags

Protocol = Literal["HTTP", "HTTPS", "TCP", "TLS", "UDP", "TCP_UDP", "GENEVE", "QUIC", "TCP_QUIC"]
_ARNS_PER_CALL = 20


class Options(AwsOptions):
    name: Annotated[str | None, "A glob that the name matches, like web-*."] = None
    vpc_id: Annotated[str | None, "Only groups in this VPC."] = None
    load_balancer_arn: Annotated[str | None, "Only groups that this load balancer sends to."] = None
    target_types: Annotated[list[Literal["instance", "ip", "lambda", "alb"]], "Only these target types."] = []
    protocols: Annotated[list[Protocol], "Only these protocols."] = []
    tags: Annotated[dict[str, str], "Tags that must all match. Costs a call per twenty groups."] = {}


class TargetGroup(Struct):
    arn: str
    arn_suffix: Annotated[str, "The TargetGroup dimension of CloudWatch metrics."]
    account_id: str
    region: str
    name: str
    target_type: str
    protocol: Annotated[str | None, "Null for a Lambda group, as are port and vpc_id."]
    port: int | None
    vpc_id: str | None
    load_balancer_arns: list[str]


@source(
    key="arn", permissions=["elasticloadbalancing:DescribeTargetGroups", "elasticloadbalancing:DescribeTags"]
)
def aws_target_groups(query: Options) -> Iterator[TargetGroup]:
    """Every load balancer target group."""

    def read(scope: Scope) -> Iterator[TargetGroup]:
        pages = scope.pages("elbv2", "describe_target_groups")
        groups = [_record(group, scope) for page in pages for group in page.get("TargetGroups", [])]
        groups = [group for group in groups if _matches(group, query)]
        tags = _tags([group.arn for group in groups], scope) if query.tags else {}
        return (group for group in groups if has_tags(query.tags, lambda: tags[group.arn]))  # noqa: B023

    return fan_out(query, read)


def _record(group: dict[str, Any], scope: Scope) -> TargetGroup:
    return TargetGroup(
        arn=group["TargetGroupArn"],
        arn_suffix=group["TargetGroupArn"].split(":", 5)[5],
        account_id=scope.account_id,
        region=scope.region,
        name=group["TargetGroupName"],
        target_type=group["TargetType"],
        protocol=group.get("Protocol"),
        port=group.get("Port"),
        vpc_id=group.get("VpcId"),
        load_balancer_arns=sorted(group.get("LoadBalancerArns", [])),
    )


def _matches(group: TargetGroup, query: Options) -> bool:
    return (
        any_matches(query.name, [group.name])
        and query.vpc_id in (None, group.vpc_id)
        and query.load_balancer_arn in (None, *group.load_balancer_arns)
        and (not query.target_types or group.target_type in query.target_types)
        and (not query.protocols or group.protocol in query.protocols)
    )


def _tags(arns: list[str], scope: Scope) -> dict[str, list[dict[str, str]]]:
    return {
        described["ResourceArn"]: described.get("Tags", [])
        for start in range(0, len(arns), _ARNS_PER_CALL)
        for described in scope.client("elbv2").describe_tags(
            ResourceArns=arns[start : start + _ARNS_PER_CALL]
        )["TagDescriptions"]
    }
