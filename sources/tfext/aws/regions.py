"""Which regions a query reaches."""

import re

from tfext.aws.query import AwsQuery
from tfext.aws.session import Session
from tfext.errors import SourceError, suggest


def named_regions(session: Session, query: AwsQuery) -> list[str]:
    """From the query, or else from the environment or the profile. May be empty."""
    default = session.core.get_config_variable("region")
    regions = list(dict.fromkeys(query.regions or ([default] if default else [])))
    partitions = session.core.get_data("partitions")["partitions"]
    known = {name: p["id"] for p in partitions for name in p["regions"] if re.search(r"\d$", name)}
    for region in regions:
        if region not in known:
            origin = 'Query field "regions"' if query.regions else "The environment or profile"
            raise SourceError(
                f"{origin} names a region that AWS does not have. {suggest(region, known)}\n"
                "If the region is new, build the archive again with --upgrade."
            )
    if len({known[region] for region in regions}) > 1:
        raise SourceError('Query field "regions" mixes AWS partitions, and credentials work in only one.')
    return regions


def no_region() -> SourceError:
    return SourceError(
        "No AWS region is set. An external program does not see the provider block's.\n"
        "Put regions in the query, or set AWS_REGION."
    )
