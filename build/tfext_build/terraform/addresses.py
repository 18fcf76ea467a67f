"""The Terraform address that a resource is imported to."""

import re
from typing import TypedDict

from tfext.errors import TfextError, quote
from tfext_build.files import sha256
from tfext_build.terraform import hcl

_NAME = r"[A-Za-z_][A-Za-z0-9_-]*"
_INDEX = r'(?:\[(?:0|[1-9][0-9]*|"[^"\\]*")\])?'
_ADDRESS = rf"(?:module\.{_NAME}{_INDEX}\.)*(?P<type>{_NAME})\.{_NAME}{_INDEX}"
EXCLUDE = "leave the resource out with -q exclude=ARN"


class Resource(TypedDict):
    """A record of aws-tagged-resources."""

    arn: str
    account_id: str
    region: str | None
    tags: dict[str, str]
    terraform_type: str | None
    import_id: str | None
    unmapped_reason: str | None


def canonical_type(terraform_type: str) -> str:
    return re.sub(r"^aws_alb(?=_|$)", "aws_lb", terraform_type)


def generated(resource: Resource, *, with_region: bool, with_account: bool) -> str:
    """Depends on no other resource. "__" is kept for the suffixes, so that no name can imitate one."""
    name = str(resource["import_id"])
    if name.startswith(("arn:", "https://")):
        name = re.sub(r"^[^/:]+[/:]", "", resource["arn"].split(":", 5)[5])
    if re.fullmatch(_NAME, name) and "__" not in name:
        suffixes = [
            resource["account_id"] if with_account else None,
            resource["region"] if with_region else None,
        ]
    else:
        name, suffixes = hcl.label(name)[:60].rstrip("_"), [_short_hash(resource["arn"])]
    return f"{resource['terraform_type']}.{'__'.join([name, *filter(None, suffixes)])}"


def _short_hash(arn: str) -> str:
    return sha256(arn.encode())[:8]


def from_tag(resource: Resource, key: str) -> str:
    """Whoever can tag a resource writes this text, so only a plain address gets through."""
    text = resource["tags"][key]
    found = re.fullmatch(_ADDRESS, text) if text.isprintable() else None
    if found and canonical_type(found["type"]) == resource["terraform_type"]:
        return re.sub(r'"([^"]*)"', lambda index: hcl.string(index[1]), text)
    raise TfextError(
        f"The tag {quote(key)} of {quote(resource['arn'])} is {quote(text)}.\n"
        f"It must be an address like {resource['terraform_type']}.NAME, which may start with module.NAME. "
        'and end with [0] or ["key"].\n'
        f"Correct the tag, or {EXCLUDE}."
    )
