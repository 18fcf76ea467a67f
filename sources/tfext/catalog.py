"""The built-in sources, and what an archive needs for each. Imports none of them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class BuiltIn:
    module: str
    requirements: tuple[str, ...] = ()
    aws_services: tuple[str, ...] = ()


RUNTIME_REQUIREMENT = "pydantic>=2.12,<3"
BOTO3 = "boto3>=1.40"


def _aws(module: str, *services: str) -> BuiltIn:
    return BuiltIn(f"tfext.aws.{module}", (BOTO3,), services)


BUILT_INS = {
    "aws-cloudfront-distributions": _aws("cloudfront", "cloudfront"),
}
