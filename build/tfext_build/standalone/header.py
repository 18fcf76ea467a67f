"""The shell script in front of a standalone archive."""

import io
import re
import zipfile
from pathlib import Path

from tfext.runtime.manifest import Manifest
from tfext_build.files import File, own_code

TEMPLATE = "runtimes/header.sh"
_LOCAL_HEADER = 30  # bytes before a zip member's name


def template() -> File:
    return own_code(Path(__file__).with_name("header.sh"))


def member_of(platform: str) -> str:
    return f"runtimes/{platform}.tar.gz"


def render(script: bytes, manifest: Manifest, archive: bytes | None) -> bytes:
    """Its length is the same without `archive`, so room can be left for it before the offsets are known."""
    cases = []
    for platform, runtime in sorted(manifest["runtimes"].items()):
        start, size = _locate(archive, member_of(platform)) if archive else (0, 0)
        cases.append(f"    {platform}) id={runtime['id']} start={start + 1:<10} size={size:<10} ;;\n")
    table = (
        f"covers='{', '.join(sorted(manifest['runtimes']))}' length={len(archive or b''):<10}\n"
        f"runtime_for() {{\n  case $1 in\n{''.join(cases)}    *) return 1 ;;\n  esac\n}}\n"
    )
    # Git takes a file for text unless a zero byte comes early, and the zip's first one must be near enough.
    first, rest = script.split(b"\n@RUNTIMES@\n")
    return first + b"\n" + table.encode() + re.sub(rb"(?m)^ *(#.*\n)?", b"", rest)


def _locate(archive: bytes, name: str) -> tuple[int, int]:
    with zipfile.ZipFile(io.BytesIO(archive)) as zipped:
        member = zipped.getinfo(name)
    return member.header_offset + _LOCAL_HEADER + len(name) + len(member.extra), member.compress_size
