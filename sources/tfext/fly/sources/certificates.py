from collections.abc import Iterator
from typing import Annotated, Any, Literal
from urllib.parse import quote

from tfext import Struct, source
from tfext.fly import AppOptions, Fly


class Options(AppOptions):
    include_dns_records: Annotated[bool, "Also fetch dns_records. Takes a second per certificate."] = False


class DnsRecord(Struct):
    purpose: Literal["address", "alias", "acme_challenge", "ownership"]
    type: str
    name: str
    value: str


class Certificate(Struct):
    hostname: str
    status: str
    configured: bool
    dns_records: Annotated[
        list[DnsRecord] | None, "Null unless asked for. A name takes either the address records or the alias."
    ]


@source(key="hostname")
def fly_certificates(query: Options) -> Iterator[Certificate]:
    """Every certificate of a Fly.io app, with the DNS records that validation needs."""
    fly, path = Fly(), f"/apps/{query.app}/certificates"
    for found in fly.listing(f"Listing the certificates of {query.app}", path, "certificates", limit=500):
        hostname, records = found["hostname"], None
        if query.include_dns_records:
            details = fly.get(f"Reading a certificate of {query.app}", f"{path}/{quote(hostname, safe='')}")
            records = _dns_records(hostname, details["dns_requirements"])
        yield Certificate(
            hostname=hostname, status=found["status"], configured=found["configured"], dns_records=records
        )


def _dns_records(hostname: str, needed: dict[str, Any]) -> list[DnsRecord]:
    challenge, ownership = needed.get("acme_challenge") or {}, needed.get("ownership") or {}
    rows: list[tuple[Any, ...]] = [
        *(
            ("address", kind, hostname, ip)
            for kind in ("A", "AAAA")
            for ip in sorted(needed.get(kind.lower()) or [])
        ),
        ("alias", "CNAME", hostname, needed.get("cname")),
        ("acme_challenge", "CNAME", challenge.get("name"), challenge.get("target")),
        ("ownership", "TXT", ownership.get("name"), ownership.get("app_value")),
    ]
    return [
        DnsRecord(purpose=purpose, type=kind, name=name, value=value)
        for purpose, kind, name, value in rows
        if value
    ]
