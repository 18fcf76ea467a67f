"""The released tfext, taken from git, and today's, each run the same way so that tests can compare them."""

import hashlib
import os
import sys
import sysconfig
import venv
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

from rigs import tools
from rigs.archives import THIS_PLATFORM
from rigs.processes import TFEXT, run, succeeds
from rigs.wheels import PROJECT

COMMIT = "6bc1b102e571b53a4602831655d7a76ec2979200"
PACKAGE_FOLDERS = {"tfext": "sources", "tfext_build": "build", "tfext_cli": "cli"}

# These two run on the released code, so they keep its module names when today's move.
_MAIN = "from tfext_cli.main import main\n\nmain()\n"
_FETCH_WHEELS = """
import pathlib, re, sys, urllib.request
from tfext.catalog import BUILT_INS, RUNTIME_REQUIREMENT
from tfext_build import index, requirements, resolve, targets

folder, pins, *platforms = sys.argv[1:]
wanted = [RUNTIME_REQUIREMENT, *(r for source in BUILT_INS.values() for r in source.requirements)]
chosen = targets.make_targets(platforms, targets.DEFAULT_PYTHONS, "2.17")
pins = re.findall(r"(?m)^([\\w-]+)==(\\S+)", pathlib.Path(pins).read_text())
for download in resolve.resolve(requirements.parse_needs(wanted), chosen, index.Index(), pins)[1]:
    urllib.request.urlretrieve(download.url, pathlib.Path(folder, download.file))
"""


@dataclass
class Version:
    """One version of tfext: its command, and a Python that imports it."""

    interpreter: str
    command: list
    env: dict = field(default_factory=dict)

    def tfext(self, *arguments, env=None, **options):
        return run(*self.command, *arguments, env=self.env | (env or {}), **options)

    def python(self, *arguments, env=None, **options):
        return run(self.interpreter, "-B", *arguments, env=self.env | (env or {}), **options)


def released():
    folder = _environment()
    # A cache of its own, or one version would reuse what the other had pruned and tried.
    env = {"TFEXT_BUILD_CACHE": tools.HOME / "released-build-cache", "PIP_FIND_LINKS": wheels()}
    return Version(str(folder / "bin/python"), [folder / "bin/python", folder / "bin/tfext"], env)


def current(own_wheels):
    """It is offered the release's wheels too, as an index would, since a released lock names them."""
    return Version(sys.executable, TFEXT, {"PIP_FIND_LINKS": f"{own_wheels} {wheels()}"})


def code():
    """The release's three packages, and the versions that it pinned."""

    def extract(folder):
        git = [tools.debian("git", "git"), "-C", PROJECT]
        if run(*git, "cat-file", "-e", f"{COMMIT}^{{commit}}").returncode:
            raise tools.MissingTool(
                f"the released commit {COMMIT[:7]} is not in this checkout: "
                "run `git fetch --unshallow`, or test in a full clone"
            )
        folder.mkdir()
        paths = [*PACKAGE_FOLDERS.values(), "requirements-dev.txt"]
        succeeds(run(*git, "archive", "-o", folder / "code.zip", COMMIT, *paths))
        with zipfile.ZipFile(folder / "code.zip") as archive:
            archive.extractall(folder)
        (folder / "code.zip").unlink()

    return tools.made_once("released-code", extract, COMMIT)


def wheels():
    """What the released built-ins need, which today's wheelhouse may no longer hold."""
    python, pins = _environment() / "bin/python", code() / "requirements-dev.txt"

    def fetch(folder):
        folder.mkdir()
        tools.fetch(str(python), "-I", "-c", _FETCH_WHEELS, str(folder), str(pins), THIS_PLATFORM)

    return tools.made_once("released-wheels", fetch, f"{COMMIT} {THIS_PLATFORM}")


def _environment():
    """A virtual environment with the released code and this one's dependencies.

    Unlike PYTHONPATH, it also holds for child processes that start with -I. The editable install is not
    in it, because Python does not read the .pth files of a folder that another .pth file named.
    """
    if os.name != "posix":
        raise tools.MissingTool("the released tfext is run on Linux and macOS only")
    dependencies = dict.fromkeys(sysconfig.get_path(name) for name in ("purelib", "platlib"))
    path = "".join(f"{p}\n" for p in [*(code() / name for name in PACKAGE_FOLDERS.values()), *dependencies])

    def create(folder):
        venv.create(folder, symlinks=True)
        (site_packages,) = folder.glob("lib/python*/site-packages")
        (site_packages / "released.pth").write_text(path)
        (folder / "bin/tfext").write_text(_MAIN)

    # One for each checkout, since several may share the tools folder.
    name = f"released-python-{hashlib.sha256(path.encode()).hexdigest()[:12]}"
    folder = tools.made_once(name, create, sys.version + _MAIN)
    _assert_imports_released_code(folder / "bin/python")
    return folder


def _assert_imports_released_code(python):
    program = "import sys\nfor name in sys.argv[1:]: print(*__import__(name).__path__)"
    found = succeeds(run(python, "-I", "-c", program, *PACKAGE_FOLDERS)).stdout.splitlines()
    assert list(map(Path, found)) == [code() / folder / name for name, folder in PACKAGE_FOLDERS.items()]
