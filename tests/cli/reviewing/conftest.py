import json
import zipfile

import pytest

from rigs import released
from rigs.archives import HERE_ONLY, write
from rigs.processes import succeeds
from rigs.wheels import make_wheel
from tfext_build.launcher import MANIFEST


@pytest.fixture(scope="session")
def released_archive(_sealed_off, tmp_path_factory):
    """Built by the released tfext, with its lock beside it and the wheel of its one package in wheels/."""
    folder = tmp_path_factory.mktemp("released")
    write(folder / "script.py", "print('{}')")
    wheel = make_wheel(folder / "wheels", "extra")
    succeeds(
        released.released().tfext(
            "build", "script.py", "--with", wheel, "-o", "a.pyz", *HERE_ONLY, cwd=folder
        )
    )
    return folder / "a.pyz"


@pytest.fixture
def edited(tmp_path):
    """Copies an archive without its lock, after `change` has had its manifest and its files."""

    def copy(archive, change, name="edited.pyz"):
        with zipfile.ZipFile(archive) as zipped:
            files = {path: zipped.read(path) for path in zipped.namelist()}
        manifest = json.loads(files[MANIFEST])
        change(manifest, files)
        files[MANIFEST] = json.dumps(manifest, sort_keys=True, separators=(",", ":"))
        with zipfile.ZipFile(tmp_path / name, "w") as zipped:
            for path, data in files.items():
                zipped.writestr(path, data)
        return tmp_path / name

    return copy
