import dataclasses
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Annotated, Any

from tfext import NotEmpty, SourceError, Struct, source
from tfext.aws import IMPORT_PERMISSIONS, AwsOptions, Scope, check_resource_types, fan_out, import_targets


class Options(AwsOptions):
    tags: Annotated[
        dict[str, str] | None,
        NotEmpty(),
        "Tags that must all match. Default: everything that has, or once had, a tag.",
    ] = None
    resource_types: Annotated[
        list[str] | None,
        NotEmpty(),
        "Only these services or kinds, spelled as in ARNs, like sqs or ec2:instance.",
    ] = None
    allow_unknown_types: Annotated[
        bool, "Accept resource_types that are newer than tfext, without checking their spelling."
    ] = False
    exclude: Annotated[list[str], "Globs for ARNs to leave out, like *:volume/*."] = []

    def __post_init__(self) -> None:
        super().__post_init__()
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
            check_resource_types(self.resource_types)


class Resource(Struct):
    arn: str
    account_id: str
    region: Annotated[str | None, "Null for a global resource."]
    tags: dict[str, str]
    terraform_type: Annotated[str | None, "Null when the ARN cannot be mapped."]
    import_id: Annotated[str | None, "With no @REGION. Null when the ARN cannot be mapped."]
    unmapped_reason: Annotated[str | None, "Why there is no type and id."]


@source(key="arn", permissions=["tag:GetResources", *IMPORT_PERMISSIONS])
def aws_tagged_resources(query: Options) -> Iterator[Resource]:
    """Resources by tag, each with its Terraform type and import id."""
    listed: list[str] = []

    def read(scope: Scope) -> Iterator[Resource]:
        tagged = dict(_tagged(scope, query))
        listed.extend(tagged)
        tagged = {arn: tags for arn, tags in tagged.items() if _is_wanted(arn, tags, query)}
        for arn, found in import_targets(scope, tagged).items():
            yield _record(arn, tagged[arn], found, scope)

    sightings: dict[str, list[Resource]] = {}
    for resource in fan_out(query, read):
        sightings.setdefault(resource.arn, []).append(resource)
    if query.resource_types and not query.allow_unknown_types:
        check_resource_types(query.resource_types, listed)
    return map(_merge, sightings.values())


def _tagged(scope: Scope, query: Options) -> Iterator[tuple[str, dict[str, str]]]:
    wanted = query.tags or {}
    filters: dict[str, Any] = {}
    if wanted:
        filters["TagFilters"] = [{"Key": key, "Values": [value]} for key, value in wanted.items()]
    if query.resource_types:
        filters["ResourceTypeFilters"] = query.resource_types
    for page in scope.pages("resourcegroupstaggingapi", "get_resources", ResourcesPerPage=100, **filters):
        for item in page.get("ResourceTagMappingList", []):
            yield item["ResourceARN"], {tag["Key"]: tag["Value"] for tag in item.get("Tags", [])}


def _is_wanted(arn: str, tags: dict[str, str], query: Options) -> bool:
    # Compared here too, so that an empty value can never be taken for "any value".
    has_tags = (query.tags or {}).items() <= tags.items()
    return has_tags and not any(fnmatchcase(arn, glob) for glob in query.exclude)


def _record(arn: str, tags: dict[str, str], found: tuple[str, str] | str, scope: Scope) -> Resource:
    service, region, account_id = [*arn.split(":"), "", "", "", ""][2:5]
    terraform_type, import_id = (None, None) if isinstance(found, str) else found
    return Resource(
        arn=arn,
        account_id=account_id or scope.account_id,
        # A bucket has a region, though its ARN does not.
        region=region or (scope.region if service == "s3" else None),
        tags=tags,
        terraform_type=terraform_type,
        import_id=import_id,
        unmapped_reason=found if isinstance(found, str) else None,
    )


def _merge(sightings: list[Resource]) -> Resource:
    """Global and shared resources can show up in several regions or accounts."""
    best = min(
        sightings, key=lambda seen: (seen.import_id is None, seen.account_id, sorted(seen.tags.items()))
    )
    return dataclasses.replace(best, region=None) if len({seen.region for seen in sightings}) > 1 else best
