from pathlib import Path

import pytest

from rigs.archives import write
from tfext_build.errors import BuildError
from tfext_build.packages.lock import Wheel
from tfext_build.packages.requirement_files import read_requirement_files

pytestmark = pytest.mark.usefixtures("here")
TEXT = f"""\
# Café
--require-hashes
Alpha[fast]==1.0 \\
    --hash=sha256:{"a" * 64} \\
    --hash=sha256:{"b" * 64}
    # via nothing
beta>=2 ; python_version < "3.12"  # old ones
tfext
-r more/base.txt
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_is_read_as_people_write_it(encoding, newline):
    Path("requirements.txt").write_text(TEXT, encoding=encoding, newline=newline)
    write("more/base.txt", "gamma\n--requirement=../requirements.txt")
    listed = read_requirement_files([Path("requirements.txt")])
    assert [r.text for r in listed.requirements] == [
        "alpha[fast]==1.0",
        'beta>=2; python_version < "3.12"',
        "gamma",
    ]
    wheel = Wheel(name="alpha", version="1.0", file="alpha.whl", sha256="b" * 64)
    listed.check_hashes([wheel])
    with pytest.raises(BuildError, match="none of the hashes"):
        listed.check_hashes([wheel.model_copy(update={"sha256": "c" * 64})])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("not a requirement", "r.txt:2: .* is not a requirement"),
        ("-e .", "only wheels"),
        ("-r absent.txt", 'Cannot read .*"absent.txt"'),
        ("-i http://me:hunter2@127.0.0.1/simple", "Set PIP_INDEX_URL"),
        ("--pre", "does not follow"),
    ],
)
def test_what_cannot_be_followed_is_refused(line, cause):
    with pytest.raises(BuildError, match=cause) as raised:
        read_requirement_files([write("r.txt", f"alpha\n{line}")])
    assert "hunter2" not in str(raised.value)


def test_an_index_is_accepted_when_the_environment_names_it_too(monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", "http://127.0.0.1/simple/")
    assert read_requirement_files([write("r.txt", "--index-url http://127.0.0.1/simple")]).requirements == []
