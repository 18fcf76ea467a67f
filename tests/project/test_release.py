import sys

import pytest

from rigs import tools
from rigs.archives import HERE_ONLY
from rigs.processes import run, succeeds
from rigs.wheels import PROJECT
from tfext.catalog import built_ins
from tfext_build.archive.zipapp import read_manifest

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("workflow", [".github/workflows/ci.yml", "examples/github-actions/tfext.yml"])
def test_workflows_pass_actionlint(workflow):
    assert succeeds(run(tools.conda("actionlint") / "bin/actionlint", PROJECT / workflow)).stdout == ""


def test_the_ready_made_archives_hold_every_built_in_and_match_their_checksums(real_wheels, here):
    succeeds(run(sys.executable, PROJECT / "release/archives.py", here, *HERE_ONLY))
    assert {
        source["name"] for archive in here.glob("*.pyz") for source in read_manifest(archive)["sources"]
    } == set(built_ins())
    assert "aws.pyz: OK" in succeeds(run("sha256sum", "--check", "SHA256SUMS")).stdout
