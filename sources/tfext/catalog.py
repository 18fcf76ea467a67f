"""The built-in sources, and what an archive needs for each. Imports none of them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class BuiltIn:
    module: str
    requirements: tuple[str, ...] = ()
    aws_services: tuple[str, ...] = ()


RUNTIME_REQUIREMENT = "pydantic>=2.12,<3"
BOTO3 = "boto3>=1.40"
CERTIFI = "certifi>=2024.7.4"  # for runners that have no CA certificates

# What tfext.aws calls for organizations and regions = "all". EC2's whole model would outweigh the rest.
HELPER_OPERATIONS = {"ec2": "DescribeRegions", "organizations": "ListAccounts"}
HELPER_PREFIX = "tfext-"

_IMPORT_ID_LOOK_UPS = (
    "cloudfront",
    "cloudwatch",
    "dynamodb",
    "ec2",
    "ecs",
    "kms",
    "rds",
    "secretsmanager",
    "ssm",
)


def _aws(module: str, *services: str) -> BuiltIn:
    return BuiltIn(f"tfext.aws.sources.{module}", (BOTO3,), services)


BUILT_INS = {
    "aws-cloudfront-distributions": _aws("cloudfront", "cloudfront"),
    "aws-acm-certificates": _aws("acm", "acm"),
    "aws-sns-topics": _aws("sns", "sns"),
    "aws-kms-keys": _aws("kms", "kms"),
    "aws-target-groups": _aws("target_groups", "elbv2"),
    "aws-tagged-resources": _aws("tagged", "resourcegroupstaggingapi", *_IMPORT_ID_LOOK_UPS),
    "aws-list": BuiltIn("tfext.aws.list_operation.listing", (BOTO3,)),
    **{
        f"fly-{name}": BuiltIn(f"tfext.fly.sources.{name}", (CERTIFI,))
        for name in (
            "apps",
            "machines",
            "volumes",
            "ips",
            "certificates",
            "releases",
            "organizations",
            "user",
        )
    },
    "kubernetes-objects": BuiltIn("tfext.kubernetes.sources.objects", ("lightkube>=1.0.2,<2", "jmespath>=1")),
}
