"""Checks the tagging API's type filters, since it answers a misspelled one with an empty list."""

from collections.abc import Iterable

from tfext.aws.arns.import_ids import Arn
from tfext.aws.arns.names import kinds_by_service, services_by_other_name
from tfext.errors import SourceError, quote, suggest

_WAY_OUT = 'If it is spelled as in its ARNs and is newer than this tfext, set "allow_unknown_types" to true.'


def check_resource_types(resource_types: list[str], listed_arns: Iterable[str] | None = None) -> None:
    """Refuses a misspelled service and, given the ARNs that the filters matched, a misspelled kind."""
    _check_services(resource_types)
    if listed_arns is not None:
        _check_kinds(resource_types, map(Arn.parse, listed_arns))


def _check_services(resource_types: list[str]) -> None:
    """Refuses a service that no known ARN has."""
    known, other_names = kinds_by_service(), services_by_other_name()
    for service in (entry.partition(":")[0] for entry in resource_types):
        if service not in known:
            meant = other_names.get(service)
            hint = f"Did you mean {quote(meant)}?" if meant else suggest(service, known)
            raise SourceError(
                f'Query field "resource_types" names the service {quote(service)}, which no known ARN has. '
                f"{hint}\n{_WAY_OUT}"
            )


def _check_kinds(resource_types: list[str], listed: Iterable[Arn]) -> None:
    """Refuses an unknown kind, unless AWS listed one: the published kinds lag behind the real ones."""
    known = kinds_by_service()
    seen = {(arn.service, _first_segment(arn.resource).lower()) for arn in listed}
    for entry in resource_types:
        service, _, rest = entry.partition(":")
        kind, kinds = _first_segment(rest), known.get(service)
        if kind and kinds and kind not in kinds and (service, kind.lower()) not in seen:
            raise SourceError(
                f'Query field "resource_types" has {quote(entry)}, which matched nothing and is not a known '
                f"kind of {service} resource. {suggest(kind, kinds)}\n{_WAY_OUT}"
            )


def _first_segment(resource: str) -> str:
    return resource.lstrip("/").replace(":", "/").partition("/")[0]
