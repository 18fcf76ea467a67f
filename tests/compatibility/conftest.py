import shutil

import pytest

from compatibility.comparing import PROGRAMS, json_of
from rigs import released
from rigs.archives import HERE_ONLY
from rigs.processes import succeeds


@pytest.fixture(scope="session")
def old(_sealed_off):
    return released.released()


@pytest.fixture(scope="session")
def new(real_wheels):
    return released.current(real_wheels)


@pytest.fixture(scope="session")
def interfaces(old, new):
    """The commands, public names and built-ins of the release, and today's."""
    return [json_of(version.python(PROGRAMS / "print_interface.py")) for version in (old, new)]


@pytest.fixture(scope="session")
def build_everything(old):
    """Builds the released built-ins and the author's file, with modules, in a folder."""
    names = [source["name"] for source in json_of(old.tfext("list", "--json"))]
    flags = ["-o", "modules/all.pyz", "--modules", "--aws-service", "sqs", *HERE_ONLY]

    def build(version, folder):
        succeeds(version.tfext("build", *names, "authors_file.py", *flags, cwd=folder))
        return folder / "modules/all.pyz"

    return build


@pytest.fixture(scope="session")
def old_archive(old, build_everything, tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    shutil.copy(PROGRAMS / "authors_file.py", folder)
    return build_everything(old, folder)


@pytest.fixture(scope="session")
def new_archive(new, build_everything, old_archive, tmp_path_factory):
    """Built over a copy of the released archive, lock and modules, as after an upgrade."""
    folder = tmp_path_factory.mktemp("rebuilt")
    shutil.copytree(old_archive.parents[1], folder, dirs_exist_ok=True)
    return build_everything(new, folder)
