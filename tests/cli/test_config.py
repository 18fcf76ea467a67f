from pathlib import Path

import pytest

from rigs.processes import tfext
from tfext_build.errors import BuildError
from tfext_build.inputs.config import read_config

ARCHIVE = '[[archive]]\noutput = "out/é.pyz"\nsources = ["a.py"]\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_paths_start_at_the_file_however_it_was_saved(tmp_path, encoding, newline):
    text = f'format = 1\n{ARCHIVE}with = ["requests"]\naws-services = ["sqs"]\n'
    (tmp_path / "tfext.toml").write_text(text, encoding=encoding, newline=newline)
    (settings,) = read_config(tmp_path / "tfext.toml")
    assert (settings.output, settings.folder) == (tmp_path / "out/é.pyz", tmp_path)
    assert (settings.requirements, settings.parts["aws_services"]) == (("requests",), ["sqs"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ARCHIVE + 'target = ["linux-x86_64"]', 'archive 1: unknown key "target". Did you mean "targets"'),
        (ARCHIVE + "aws_services = []", 'Did you mean "aws-services"'),
        (ARCHIVE.replace("output", "ouput"), 'Did you mean "output"'),
        (ARCHIVE.replace("archive", "archives"), 'Did you mean "archive"'),
        (ARCHIVE.replace("[[archive]]", "[archive]"), "two pairs of brackets"),
        (ARCHIVE + "pythons = [3.10]", '"pythons" takes text in quotes'),
        (ARCHIVE + 'targets = "linux-x86_64"', "takes a list"),
        (ARCHIVE + "targets = []", "at least 1"),
        (ARCHIVE + "targets = [", "not valid TOML"),
        (ARCHIVE * 2, "two archives"),
        ("format = 2\n" + ARCHIVE, "newer tfext"),
        ("", '"archive" is required'),
    ],
)
def test_a_mistake_is_named(here, text, message):
    Path("tfext.toml").write_text(text, encoding="utf-8")
    with pytest.raises(BuildError, match=message):
        read_config(Path("tfext.toml"))


@pytest.mark.parametrize(
    "arguments", [["a.py"], ["-o", "a.pyz"], ["--python", "3.12"], ["--check", "--upgrade"]]
)
def test_wrong_usage_exits_2(here, arguments):
    Path("tfext.toml").write_text(ARCHIVE, encoding="utf-8")
    assert tfext("build", *arguments).returncode == 2


@pytest.mark.parametrize("value", ['"needs.txt"', '["needs.txt"]'])
def test_requirements_files_start_at_the_file(tmp_path, value):
    (tmp_path / "tfext.toml").write_text(f'{ARCHIVE}with = ["a"]\nrequirements = {value}', encoding="utf-8")
    (settings,) = read_config(tmp_path / "tfext.toml")
    assert (settings.requirements, settings.requirement_files) == (("a",), (tmp_path / "needs.txt",))
