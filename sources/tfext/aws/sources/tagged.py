import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Annotated, Any

from pydantic import Field, model_validator

from tfext import Record, SourceError, source
from tfext.authoring.models import NotEmpty
from tfext.aws import AwsQuery, Scope, fan_out
from tfext.aws.arns.import_ids import Arn, Target
from tfext.aws.arns.lookups import PERMISSIONS, identify
from tfext.aws.arns.resource_types import check_kinds, check_services


class Options(AwsQuery):
    tags: Annotated[dict[str, str] | None, NotEmpty()] = Field(
        None, description="Tags that must all match. Default: everything that has, or once had, a tag."
    )
    resource_types: Annotated[list[str] | None, NotEmpty()] = Field(
        None, description="Only these services or kinds, spelled as in ARNs, like sqs or ec2:instance."
    )
    allow_unknown_types: bool = Field(
        False, description="Accept resource_types that are newer than tfext, without checking their spelling."
    )
    exclude: list[str] = Field([], description="Globs for ARNs to leave out, like *:volume/*.")

    @model_validator(mode="after")
    def _check_filters(self) -> "Options":
        if self.tags is not None and (not self.tags or "" in self.tags):
            raise SourceError(
                'Query field "tags" is empty, or has an empty key.\n'
                "Give it a tag, or leave it out (null) to list every tagged resource."
            )
        if not all(re.fullmatch(r"[a-z0-9-]+(:[\w/-]+)?", kind) for kind in self.resource_types or []):
            raise SourceError(
                'Query field "resource_types" takes SERVICE or SERVICE:KIND as spelled in ARNs, '
                "like sqs or ec2:instance, and not Terraform's types."
            )
        if self.resource_types and not self.allow_unknown_types:
            check_services(self.resource_types)
        return self


class Resource(Record):
    arn: str
    account_id: str
    region: str | None = Field(description="Null for a global resource.")
    tags: dict[str, str]
    terraform_type: str | None = Field(description="Null when the ARN cannot be mapped.")
    import_id: str | None = Field(description="With no @REGION. Null when the ARN cannot be mapped.")
    unmapped_reason: str | None = Field(description="Why there is no type and id.")


@source(key="arn", permissions=["tag:GetResources", *PERMISSIONS])
def aws_tagged_resources(query: Options) -> Iterator[Resource]:
    """Resources by tag, each with its Terraform type and import id."""
    listed: list[Arn] = []

    def read(scope: Scope) -> Iterator[Resource]:
        tagged = dict(_tagged(scope, query))
        listed.extend(tagged)
        tagged = {arn: tags for arn, tags in tagged.items() if _is_wanted(arn, tags, query)}
        for arn, found in identify(scope, tagged):
            yield _record(arn, tagged[arn], found, scope)

    sightings: dict[str, list[Resource]] = {}
    for resource in fan_out(query, read):
        sightings.setdefault(resource.arn, []).append(resource)
    if query.resource_types and not query.allow_unknown_types:
        check_kinds(query.resource_types, listed)
    return map(_merge, sightings.values())


def _tagged(scope: Scope, query: Options) -> Iterator[tuple[Arn, dict[str, str]]]:
    wanted = query.tags or {}
    filters: dict[str, Any] = {}
    if wanted:
        filters["TagFilters"] = [{"Key": key, "Values": [value]} for key, value in wanted.items()]
    if query.resource_types:
        filters["ResourceTypeFilters"] = query.resource_types
    for page in scope.pages("resourcegroupstaggingapi", "get_resources", ResourcesPerPage=100, **filters):
        for item in page.get("ResourceTagMappingList", []):
            yield Arn.parse(item["ResourceARN"]), {tag["Key"]: tag["Value"] for tag in item.get("Tags", [])}


def _is_wanted(arn: Arn, tags: dict[str, str], query: Options) -> bool:
    # Compared here too, so that an empty value can never be taken for "any value".
    has_tags = (query.tags or {}).items() <= tags.items()
    return has_tags and not any(fnmatchcase(arn.text, glob) for glob in query.exclude)


def _record(arn: Arn, tags: dict[str, str], found: Target | str, scope: Scope) -> Resource:
    return Resource(
        arn=arn.text,
        account_id=arn.account_id or scope.account_id,
        # A bucket has a region, though its ARN does not.
        region=arn.region or (scope.region if arn.service == "s3" else None),
        tags=tags,
        terraform_type=found.type if isinstance(found, Target) else None,
        import_id=found.id if isinstance(found, Target) else None,
        unmapped_reason=found if isinstance(found, str) else None,
    )


def _merge(sightings: list[Resource]) -> Resource:
    """Global and shared resources can show up in several regions or accounts."""
    best = min(
        sightings, key=lambda seen: (seen.import_id is None, seen.account_id, sorted(seen.tags.items()))
    )
    if len({seen.region for seen in sightings}) > 1:
        best.region = None
    return best
