"""The query fields that every AWS source shares."""

from typing import Annotated

from pydantic import Field, model_validator

from tfext.authoring.models import NotEmpty, Query, matching
from tfext.errors import SourceError

AccountId = Annotated[str, matching(r"\d{12}", "an account ID of twelve digits, in quotes")]
RoleArn = Annotated[
    str, matching(r"arn:[a-z-]+:iam::\d{12}:role/\S+", "arn:PARTITION:iam::ACCOUNT:role/NAME")
]
RoleName = Annotated[
    str, matching(r"([!-.0-9;-~]+/)*[\w+=,.@-]{1,64}", "a role's name, with any path, and not its ARN")
]


class AwsQuery(Query):
    """Which accounts and regions to read. A program never sees the provider block's settings."""

    regions: Annotated[list[str] | None, NotEmpty()] = Field(
        None,
        description="Regions to read, or all for every enabled one. Default: the environment's or the profile's.",
    )
    profile: Annotated[str | None, NotEmpty()] = Field(None, description="The AWS profile to start from.")
    shared_config_file: Annotated[str | None, NotEmpty()] = Field(
        None, description="The AWS config file to start from."
    )
    role_arns: Annotated[list[RoleArn] | None, NotEmpty()] = Field(
        None, description="Read these roles' accounts instead, assuming each from the starting credentials."
    )
    external_id: Annotated[str | None, NotEmpty()] = Field(
        None, description="The external ID to assume roles with."
    )
    organization_role: Annotated[RoleName | None, NotEmpty()] = Field(
        None, description="Read every active account of the organization, through the role of this name."
    )
    exclude_account_ids: list[AccountId] = Field([], description="Accounts of the organization to leave out.")
    allowed_account_ids: Annotated[list[AccountId] | None, NotEmpty()] = Field(
        None, description="Fail rather than read any other account."
    )
    concurrency: int = Field(32, ge=1, le=256, description="How many accounts and regions to read at once.")

    @model_validator(mode="after")
    def _check_together(self) -> "AwsQuery":
        if self.organization_role and self.role_arns:
            raise SourceError("organization_role and role_arns both choose the accounts. Give only one.")
        if self.external_id and not (self.role_arns or self.organization_role):
            raise SourceError(
                "external_id is for assuming roles. Give role_arns or organization_role too, or leave it out."
            )
        if self.exclude_account_ids and not self.organization_role:
            raise SourceError(
                "exclude_account_ids is for an organization. Give organization_role too, or leave it out."
            )
        if self.regions and "all" in self.regions and len(self.regions) > 1:
            raise SourceError('Query field "regions" takes all, or names of regions, but not both.')
        return self
