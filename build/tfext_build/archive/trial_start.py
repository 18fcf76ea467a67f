"""Starts a new archive once, before it replaces the old one."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from tfext_build.errors import BuildError
from tfext_build.files import build_cache, sha256, write_atomically
from tfext_build.launcher import fit
from tfext_build.launcher.find_python import find_python

_PROGRAM = """
import sys
sys.path.insert(0, sys.argv[1])
from _tfext_launcher import fit, read_manifest, start
archive, manifest = read_manifest()
entry = start.activate(archive, manifest, fit.choose_target(manifest, fit.this_runner()))
from tfext.runtime.trial_start import rehearse
rehearse(manifest, entry, int(sys.argv[2]))
"""


def rehearse(data: bytes, manifest: dict[str, Any]) -> bool:
    """False if no interpreter on this machine fits. Bytes that have started here are not started again."""
    proof = build_cache() / "started" / sha256(data + f"{sys.executable} {sys.version}".encode())
    if not proof.exists() and _starts(data, manifest):
        write_atomically(proof, b"")
    return proof.exists()


def _starts(data: bytes, manifest: dict[str, Any]) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        archive = Path(scratch, "new.pyz")
        archive.write_bytes(data)
        environment = {**os.environ, "TFEXT_CACHE": str(Path(scratch, "cache"))}
        if "runtimes" in manifest:
            python = _own_python(archive, manifest, environment)
        else:
            python, _ = find_python(str(archive), manifest, first=(sys.executable,))
        if python is None:
            return False
        # Each file in its own process, as on a runner: two may have siblings of the same name.
        first_of_each = {s["file"]: n for n, s in reversed(list(enumerate(manifest["sources"])))}
        for position in first_of_each.values():
            _start(
                [python, "-I", "-S", "-c", _PROGRAM, str(archive), json.dumps(position)], scratch, environment
            )
    return True


def _own_python(archive: Path, manifest: dict[str, Any], environment: dict[str, str]) -> str | None:
    """Has the archive's shell script unpack it."""
    if fit.this_runner()["platform"] not in manifest["runtimes"]:
        return None
    return (
        _start(["sh", str(archive)], str(archive.parent), {**environment, "TFEXT_ONLY_UNPACK": "1"})
        + "/bin/python"
    )


def _start(command: list[str], folder: str, environment: dict[str, str]) -> str:
    done = subprocess.run(
        command, env=environment, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, check=False
    )
    if done.returncode:
        reason = done.stderr.decode(errors="replace")
        raise BuildError(f"The new archive does not start, so it was not written.\n{reason}")
    return os.fsdecode(done.stdout)
