"""The query fields that every AWS source shares."""

from typing import Annotated

from tfext.authoring.markers import Between, Matches, NotEmpty
from tfext.authoring.struct import Struct
from tfext.errors import SourceError

AccountId = Annotated[str, Matches(r"\d{12}", "an account ID of twelve digits, in quotes")]
RoleArn = Annotated[str, Matches(r"arn:[a-z-]+:iam::\d{12}:role/\S+", "arn:PARTITION:iam::ACCOUNT:role/NAME")]
RoleName = Annotated[
    str, Matches(r"([!-.0-9;-~]+/)*[\w+=,.@-]{1,64}", "a role's name, with any path, and not its ARN")
]


class AwsOptions(Struct):
    """Which accounts and regions to read. A program never sees the provider block's settings."""

    regions: Annotated[
        list[str] | None,
        NotEmpty(),
        "Regions to read, or all for every enabled one. Default: the environment's or the profile's.",
    ] = None
    profile: Annotated[str | None, NotEmpty(), "The AWS profile to start from."] = None
    shared_config_file: Annotated[str | None, NotEmpty(), "The AWS config file to start from."] = None
    role_arns: Annotated[
        list[RoleArn] | None,
        NotEmpty(),
        "Read these roles' accounts instead, assuming each from the starting credentials.",
    ] = None
    external_id: Annotated[str | None, NotEmpty(), "The external ID to assume roles with."] = None
    organization_role: Annotated[
        RoleName | None,
        NotEmpty(),
        "Read every active account of the organization, through the role of this name.",
    ] = None
    exclude_account_ids: Annotated[list[AccountId], "Accounts of the organization to leave out."] = []
    allowed_account_ids: Annotated[
        list[AccountId] | None, NotEmpty(), "Fail rather than read any other account."
    ] = None
    concurrency: Annotated[int, Between(1, 256), "How many accounts, regions or items to read at once."] = 32

    def __post_init__(self) -> None:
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
