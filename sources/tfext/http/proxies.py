"""Chooses the proxy for a URL by Go's rules, as Terraform and kubectl do."""

import base64
import ipaddress
import os
import re
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

from tfext.errors import SourceError
from tfext.redaction import keep_secret

_PROXY = (
    r"(?is)(?:(?P<scheme>[a-z][a-z0-9]*)://)?(?:(?P<login>(?![a-z]+:/).*)@)?"
    r"(?P<host>[\w.-]+|\[[0-9a-f:.]+\])(?::(?P<port>[0-9]{0,5}))?(?:/[^@\s]*)?"
)


class Proxy(NamedTuple):
    is_encrypted: bool
    host: str
    port: int
    headers: dict[str, str]  # to log in to it


def proxy_for(scheme: str, host: str, port: int) -> Proxy | None:
    name = f"{scheme.upper()}_PROXY"
    url = _variable(name)
    return (
        parse_proxy(url, name) if url and not is_direct(host.lower(), port, _variable("NO_PROXY")) else None
    )


def _variable(name: str) -> str:
    return (os.environ.get(name) or os.environ.get(name.lower(), "")).strip()


def is_loopback(host: str) -> bool:
    return host.lower() == "localhost" or bool((address := _address(host)) and address.is_loopback)


def is_direct(host: str, port: int, no_proxy: str) -> bool:
    return is_loopback(host) or any(
        _covers(entry, host, port) for entry in no_proxy.lower().replace(",", " ").split()
    )


def _covers(entry: str, host: str, port: int) -> bool:
    """Whether one entry of NO_PROXY covers a host."""
    address = _address(host)
    if entry == "*":
        return True
    if "/" in entry:
        try:
            return address is not None and address in ipaddress.ip_network(entry, strict=False)
        except ValueError:
            return False
    if with_port := re.fullmatch(r"(\[.*\]|[^:]*):([0-9]+)", entry):
        if int(with_port[2]) != port:
            return False
        entry = with_port[1]
    if address:
        return address == _address(entry.strip("[]"))
    domain = entry.removeprefix("*") if entry.startswith("*.") else entry
    # With a leading dot it stands for subdomains alone.
    return host.endswith(domain) if domain.startswith(".") else f".{host}".endswith(f".{domain}")


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def parse_proxy(url: str, origin: str) -> Proxy:
    """`origin` names the setting that it came from. No message quotes the URL, which may hold a password."""
    found = _match(url, origin)
    scheme = (found["scheme"] or "http").lower()
    if scheme not in ("http", "https"):
        raise SourceError(
            f"{origin} is not an HTTP proxy, and tfext speaks to no other kind. For SOCKS over SSH, use a bastion."
        )
    headers = {}
    if found["login"]:
        user, _, password = os.fsencode(found["login"]).partition(b":")
        encoded = base64.b64encode(unquote_to_bytes(user) + b":" + unquote_to_bytes(password)).decode()
        keep_secret(encoded, os.fsdecode(password))
        headers["Proxy-Authorization"] = f"Basic {encoded}"
    port = int(found["port"] or (443 if scheme == "https" else 80))
    return Proxy(scheme == "https", found["host"].strip("[]"), port, headers)


def check_proxy_for_library(url: str, origin: str) -> None:
    """Refuses a proxy that a library's URL parser would cut up, and then quote in its error."""
    if re.search(r"[\x00-\x20/?#\[\]]", _match(url, origin)["login"] or ""):
        raise _invalid(origin)


def _match(url: str, origin: str) -> re.Match[str]:
    found = re.fullmatch(_PROXY, url.strip())
    if not found or int(found["port"] or 0) > 65535:
        raise _invalid(origin)
    return found


def _invalid(origin: str) -> SourceError:
    return SourceError(
        f"{origin} is not a valid URL. Write it as http://USER:PASSWORD@HOST:PORT.\n"
        "In the user and the password, write # as %23, / as %2F, ? as %3F, [ as %5B, ] as %5D and a space as %20."
    )
