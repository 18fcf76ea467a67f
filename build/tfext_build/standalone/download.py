"""Fetches python-build-standalone, and verifies it by hash."""

import http.client
import os
import re
import urllib.parse
import urllib.request

from tfext_build.errors import BuildError
from tfext_build.files import cached_bytes, sha256
from tfext_build.packages.lock import Runtime

RELEASE = "20261215"
LAST_RELEASES = {"3.10": "20261009"}  # of the Pythons that it no longer has
MIRROR_VARIABLES = ("TFEXT_PYTHON_MIRROR", "UV_PYTHON_INSTALL_MIRROR")
_HOME = "https://github.com/astral-sh/python-build-standalone/releases/download"
TRIPLES = {
    "linux-x86_64": "x86_64-unknown-linux-gnu",
    "linux-arm64": "aarch64-unknown-linux-gnu",
    "alpine-x86_64": "x86_64-unknown-linux-musl",
    "alpine-arm64": "aarch64-unknown-linux-musl",
}
_FILE = r"cpython-{python}\.\w+\+(\d+)-{triple}-install_only_stripped\.tar\.gz"


def find(platform: str, python: str, locked: list[Runtime]) -> Runtime:
    """The locked one if it fits, or else the one in this release's checksums."""
    pattern = _FILE.format(python=re.escape(python), triple=TRIPLES[platform])
    if kept := next((runtime for runtime in locked if re.fullmatch(pattern, runtime.file)), None):
        return kept
    release = LAST_RELEASES.get(python, RELEASE)
    sums = _get(release, "SHA256SUMS").decode(errors="replace")
    if found := re.search(rf"(?m)^([0-9a-f]{{64}}) [ *]({pattern})\s*$", sums):
        return Runtime(file=found[2], sha256=found[1])
    raise BuildError(
        f"python-build-standalone {release} has no Python {python} for {platform}.\n"
        "Choose another --python, or give a tarball with --python-runtime."
    )


def fetch(runtime: Runtime) -> bytes:
    def download() -> bytes:
        data = _get(runtime.file.partition("+")[2].partition("-")[0], runtime.file)
        if sha256(data) != runtime.sha256:
            raise BuildError(
                f"{runtime.file} does not have the expected hash, so it was not used.\n"
                "Check the mirror or proxy. If the lock is what is wrong, renew it with --upgrade."
            )
        return data

    return cached_bytes(f"runtimes/{runtime.sha256}", download)


def _get(release: str, file: str) -> bytes:
    mirror = next(filter(None, map(os.environ.get, MIRROR_VARIABLES)), _HOME)
    try:
        with urllib.request.urlopen(
            f"{mirror.rstrip('/')}/{release}/{urllib.parse.quote(file)}", timeout=60
        ) as reply:
            return bytes(reply.read())
    except (OSError, ValueError, http.client.HTTPException) as error:
        if isinstance(error, urllib.error.HTTPError):
            error.close()
        # The text of InvalidURL would repeat a password in the mirror's address.
        reason = "its address is not a plain URL" if isinstance(error, http.client.InvalidURL) else error
        raise BuildError(
            f"Cannot fetch {file} from {'the mirror' if mirror != _HOME else 'GitHub'}: {reason}\n"
            f"Set {MIRROR_VARIABLES[0]} to a mirror that has {release}/{file}, or give a tarball with --python-runtime."
        ) from None
