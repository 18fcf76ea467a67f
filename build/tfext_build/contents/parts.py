"""Which AWS services an archive keeps."""

from tfext.catalog import BUILT_INS
from tfext.errors import quote, suggest
from tfext_build.contents.prune import available_services
from tfext_build.errors import BuildError
from tfext_build.inputs import scan
from tfext_build.inputs.sources import Input
from tfext_build.packages.lock import Lock
from tfext_build.packages.wheels import folder_of

_SDK = ("boto3", "botocore", "s3transfer")


def choose_services(
    inputs: list[Input], flagged: tuple[str, ...], lock: Lock
) -> tuple[set[str] | None, str | None]:
    """The services, or None and the reason why all must stay."""
    botocores = [wheel for wheel in lock.wheels if wheel.name == "botocore"]
    declared = {*flagged, *(name for source in inputs for name in source.aws_services)}
    if not botocores:
        if declared:
            raise BuildError("AWS services are named, but nothing here depends on boto3. Add --with boto3.")
        return set(), None
    known = set.intersection(*map(available_services, botocores))
    if not flagged and any(source.location == BUILT_INS["aws-list"].module for source in inputs):
        raise BuildError(
            "aws-list needs to know its services. Add --aws-service NAME for each, or --aws-service all."
        )
    if "all" in declared:
        return None, None
    if unknown := sorted(declared - known):
        raise BuildError(f"There is no AWS service {quote(unknown[0])}. {suggest(unknown[0], known)}")
    services = set(declared)
    for source in inputs:
        literals, uncertain = scan.aws_services(source.modules.values())
        services |= literals & known
        if source.is_file and not (flagged or source.aws_services):
            if uncertain:
                return None, "the code does not name them all as literals"
            if user := _other_user(lock):
                return None, f"{user} makes its own clients"
    return services, None


def _other_user(lock: Lock) -> str | None:
    for wheel in lock.wheels:
        if wheel.name not in _SDK:
            for metadata in folder_of(wheel).glob("*.dist-info/METADATA"):
                if b"\nrequires-dist: boto" in metadata.read_bytes().lower():
                    return wheel.name
    return None
