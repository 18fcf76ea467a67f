from collections.abc import Iterator
from typing import Any, Literal

from pydantic import Field

from tfext import Record, source
from tfext.fly.api import Fly
from tfext.fly.options import AppQuery


class Options(AppQuery):
    types: list[Literal["public", "private", "egress"]] = Field(
        ["public"], min_length=1, description="Which addresses to list."
    )
    ip_version: Literal["v4", "v6"] | None = Field(None, description="Only addresses of this version.")


class Address(Record):
    address: str
    ip_version: Literal["v4", "v6"]
    dns_type: Literal["A", "AAAA"]
    shared: bool = Field(description="Other apps use it too.")
    private: bool = Field(description="Flycast: reachable only inside the organization's network.")
    egress: bool = Field(description="The app's outgoing traffic comes from it. Nothing listens there.")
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
