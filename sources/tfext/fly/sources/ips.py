from collections.abc import Iterator
from typing import Annotated, Any, Literal

from tfext import SourceError, Struct, source
from tfext.fly import AppOptions, Fly


class Options(AppOptions):
    types: Annotated[list[Literal["public", "private", "egress"]], "Which addresses to list."] = ["public"]
    ip_version: Annotated[Literal["v4", "v6"] | None, "Only addresses of this version."] = None

    def __post_init__(self) -> None:
        if not self.types:
            raise SourceError('Query field "types" is empty. Name at least one, or leave it out.')


class Address(Struct):
    address: str
    ip_version: Literal["v4", "v6"]
    dns_type: Literal["A", "AAAA"]
    shared: Annotated[bool, "Other apps use it too."]
    private: Annotated[bool, "Flycast: reachable only inside the organization's network."]
    egress: Annotated[bool, "The app's outgoing traffic comes from it. Nothing listens there."]
    region: str


@source(key="address")
def fly_ips(query: Options) -> Iterator[Address]:
    """The IP addresses of a Fly.io app: by default the public ones, which DNS should point to."""
    path = f"/apps/{query.app}/ip_assignments"
    for address in map(_record, Fly().listing(f"Listing the addresses of {query.app}", path, "ips")):
        kind = "egress" if address.egress else "private" if address.private else "public"
        if kind in query.types and query.ip_version in (None, address.ip_version):
            yield address


def _record(assignment: dict[str, Any]) -> Address:
    ip = assignment["ip"]
    return Address(
        address=ip,
        ip_version="v6" if ":" in ip else "v4",
        dns_type="AAAA" if ":" in ip else "A",
        shared=bool(assignment.get("shared")),
        private=ip.lower().startswith("fdaa:"),
        egress=bool(assignment.get("egress")),
        region=assignment.get("region") or "global",
    )
