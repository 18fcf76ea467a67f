"""The Terraform type and import id that an ARN alone tells. arn_lookups.py has the ARNs that need a call."""

import re
from typing import NamedTuple


class Arn(NamedTuple):
    text: str
    partition: str
    service: str
    region: str
    account_id: str
    resource: str

    @classmethod
    def parse(cls, text: str) -> "Arn":
        return cls(text, *[*text.split(":", 5), *[""] * 5][1:6])

    @property
    def path(self) -> str:
        return f"{self.service}:{self.resource}"


class Target(NamedTuple):
    type: str
    id: str


# A pattern for SERVICE:RESOURCE, the type, and the id. In a pattern, * is one segment and ** the rest;
# in an id, {0} and {1} are what they matched.
TABLE = [
    ("acm:certificate/*", "aws_acm_certificate", "{arn}"),
    ("apigateway:/apis/*", "aws_apigatewayv2_api", "{0}"),
    ("apigateway:/restapis/*", "aws_api_gateway_rest_api", "{0}"),
    ("athena:workgroup/*", "aws_athena_workgroup", "{0}"),
    ("backup:backup-plan:*", "aws_backup_plan", "{0}"),
    ("cloudtrail:trail/*", "aws_cloudtrail", "{arn}"),
    ("codebuild:project/*", "aws_codebuild_project", "{arn}"),  # provider 5 also takes its name
    ("cognito-idp:userpool/*", "aws_cognito_user_pool", "{0}"),
    ("ec2:elastic-ip/*", "aws_eip", "{0}"),
    ("ec2:instance/*", "aws_instance", "{0}"),
    ("ec2:internet-gateway/*", "aws_internet_gateway", "{0}"),
    ("ec2:launch-template/*", "aws_launch_template", "{0}"),
    ("ec2:natgateway/*", "aws_nat_gateway", "{0}"),
    ("ec2:transit-gateway/*", "aws_ec2_transit_gateway", "{0}"),
    ("ec2:volume/*", "aws_ebs_volume", "{0}"),
    ("ec2:vpc-endpoint/*", "aws_vpc_endpoint", "{0}"),
    ("ec2:vpc-flow-log/*", "aws_flow_log", "{0}"),
    ("ecr:repository/**", "aws_ecr_repository", "{0}"),
    ("ecs:cluster/*", "aws_ecs_cluster", "{0}"),
    ("eks:cluster/*", "aws_eks_cluster", "{0}"),
    ("eks:nodegroup/*/*/*", "aws_eks_node_group", "{0}:{1}"),
    ("elasticache:replicationgroup:*", "aws_elasticache_replication_group", "{0}"),
    ("elasticache:subnetgroup:*", "aws_elasticache_subnet_group", "{0}"),
    ("elasticfilesystem:access-point/*", "aws_efs_access_point", "{0}"),
    ("elasticfilesystem:file-system/*", "aws_efs_file_system", "{0}"),
    ("elasticloadbalancing:listener/*/*/*/*", "aws_lb_listener", "{arn}"),
    ("elasticloadbalancing:listener-rule/**", "aws_lb_listener_rule", "{arn}"),
    ("elasticloadbalancing:loadbalancer/*", "aws_elb", "{0}"),
    ("elasticloadbalancing:loadbalancer/*/*/*", "aws_lb", "{arn}"),
    ("elasticloadbalancing:targetgroup/*/*", "aws_lb_target_group", "{arn}"),
    ("events:event-bus/**", "aws_cloudwatch_event_bus", "{0}"),
    ("events:rule/*", "aws_cloudwatch_event_rule", "default/{0}"),
    ("events:rule/**", "aws_cloudwatch_event_rule", "{0}"),
    ("firehose:deliverystream/*", "aws_kinesis_firehose_delivery_stream", "{arn}"),
    ("kinesis:stream/*", "aws_kinesis_stream", "{0}"),
    ("lambda:function:*", "aws_lambda_function", "{0}"),
    ("logs:log-group:**", "aws_cloudwatch_log_group", "{0}"),
    ("route53:healthcheck/*", "aws_route53_health_check", "{0}"),
    ("route53:hostedzone/*", "aws_route53_zone", "{0}"),
    ("s3:*", "aws_s3_bucket", "{0}"),
    ("sns:*", "aws_sns_topic", "{arn}"),
    ("sqs:*", "aws_sqs_queue", "https://sqs.{region}.{domain}/{account_id}/{0}"),
    ("ssm:document/*", "aws_ssm_document", "{0}"),
    ("states:stateMachine:*", "aws_sfn_state_machine", "{arn}"),
]
_DOMAINS = {"aws": "amazonaws.com", "aws-us-gov": "amazonaws.com", "aws-cn": "amazonaws.com.cn"}


def match(pattern: str, arn: Arn) -> tuple[str, ...] | None:
    """What the pattern's wildcards matched."""
    if not pattern.startswith(f"{arn.service}:"):
        return None
    path = arn.path.removesuffix(":*") if arn.service == "logs" else arn.path
    found = re.fullmatch(pattern.replace("**", "(.+)").replace("*", "([^/:]+)"), path)
    return found.groups() if found else None


def from_table(arn: Arn) -> Target | str:
    """The target, or why there is none."""
    if arn.path == "events:event-bus/default":
        return "the provider cannot manage the default event bus"
    for pattern, terraform_type, template in TABLE:
        parts = match(pattern, arn)
        if parts and ("{domain}" not in template or arn.partition in _DOMAINS):
            known = {**arn._asdict(), "arn": arn.text, "domain": _DOMAINS.get(arn.partition)}
            return Target(terraform_type, template.format(*parts, **known))
    return "tfext has no single Terraform type for this kind of ARN"
