"""Which regions a query reaches."""

import re
from dataclasses import dataclass

from tfext.aws.client.accounts import Account
from tfext.aws.client.failures import explained
from tfext.aws.client.session import Session
from tfext.aws.options import AwsOptions
from tfext.errors import SourceError, suggest


@dataclass(frozen=True)
class Regions:
    home: str  # for STS, Organizations and global services
    named: list[str] | None  # None for all that each account has enabled


def choose_regions(session: Session, query: AwsOptions, regional: bool) -> Regions:
    """From the query, or else from the environment or the profile."""
    partitions = session.core.get_data("partitions")["partitions"]
    known = {name: p["id"] for p in partitions for name in p["regions"] if re.search(r"\d$", name)}
    everywhere = query.regions == ["all"]
    given = [] if everywhere else query.regions
    default = session.core.get_config_variable("region")
    regions = list(dict.fromkeys(given or ([default] if default else [])))
    for region in regions:
        if region not in known:
            origin = 'Query field "regions"' if given else "The environment or profile"
            raise SourceError(
                f"{origin} names a region that AWS does not have. {suggest(region, [*known, 'all'])}\n"
                "If the region is new, build the archive again with --upgrade."
            )
    if regional and not (regions or everywhere):
        raise SourceError(
            "No AWS region is set. An external program does not see the provider block's.\n"
            "Put regions in the query, or set AWS_REGION."
        )
    in_use = {known[region] for region in regions} | {role.split(":")[1] for role in query.role_arns or []}
    if len(in_use) > 1:
        raise SourceError(
            f"The query mixes AWS partitions ({', '.join(sorted(in_use))}), and credentials work in only one.\n"
            "Check regions, role_arns and AWS_REGION."
        )
    usual = next((p["outputs"]["implicitGlobalRegion"] for p in partitions if p["id"] in in_use), "us-east-1")
    # The runner's own region may be one that other accounts have not opted in to.
    return Regions(regions[0] if regions and not everywhere else usual, None if everywhere else regions)


def enabled_regions(session: Session, account: Account, home: str) -> list[str]:
    """Asked of each account, since each opts in to regions by itself."""
    with explained(session, f"account {account.id}"):
        found = session.helper_client("ec2", home, account.credentials).describe_regions().get("Regions", [])
    regions = sorted(region["RegionName"] for region in found if region.get("OptInStatus") != "not-opted-in")
    if not regions:
        raise SourceError(
            f"DescribeRegions gave no region for account {account.id}. Run again, or name them."
        )
    return regions
