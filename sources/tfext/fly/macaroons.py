"""Reads from a Fly.io token whether it is limited to some apps. A macaroon's caveats are not encrypted."""

import base64
import io
from typing import Any

# Caveat types, from superfly/macaroon.
_ORGANIZATION, _APPS, _IF_PRESENT = 0, 3, 13
_EVERY_APP = 0


def is_limited_to_apps(macaroons: list[str]) -> bool:
    """Whether, in some organization, every macaroon names its apps. False for one that cannot be read."""
    limits: dict[int, list[bool]] = {}
    for macaroon in macaroons:
        try:
            _nonce, _location, listed, _tail = _unpack(
                io.BytesIO(base64.b64decode(macaroon.partition("_")[2]))
            )
            caveats = _flatten(listed)
            is_limited = any(kind == _APPS and _EVERY_APP not in body[0] for kind, body in caveats)
            for kind, body in caveats:
                if kind == _ORGANIZATION:
                    limits.setdefault(body[0], []).append(is_limited)
        except (ValueError, TypeError, LookupError, RecursionError):
            continue
    return any(map(all, limits.values()))


def _flatten(listed: list[Any]) -> list[tuple[int, Any]]:
    """Types and bodies alternate, and one type wraps further caveats."""
    caveats = list(zip(listed[::2], listed[1::2], strict=True))
    return caveats + [inner for kind, body in caveats if kind == _IF_PRESENT for inner in _flatten(body[0])]


def _unpack(stream: io.BytesIO) -> Any:
    """One MessagePack value. The library is native code, which would tie the archive to platforms."""

    def number(size: int) -> int:
        return int.from_bytes(stream.read(size), "big")

    mark = stream.read(1)[0]
    if mark < 0x80 or mark >= 0xE0:
        return mark
    if mark in (0xC0, 0xC2, 0xC3):
        return {0xC2: False, 0xC3: True}.get(mark)
    if 0xCC <= mark <= 0xD3:
        return number(1 << mark % 4)
    if mark < 0x90 or mark in (0xDE, 0xDF):
        return {
            _unpack(stream): _unpack(stream)
            for _ in range(mark % 16 if mark < 0x90 else number(2 << mark % 2))
        }
    if mark < 0xA0 or mark in (0xDC, 0xDD):
        return [_unpack(stream) for _ in range(mark % 16 if mark < 0xA0 else number(2 << mark % 2))]
    length_sizes = {0xC4: 1, 0xC5: 2, 0xC6: 4, 0xD9: 1, 0xDA: 2, 0xDB: 4}
    return stream.read(mark % 32 if mark < 0xC0 else number(length_sizes[mark]))
