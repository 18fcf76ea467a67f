import os

import pytest

from rigs.processes import run, succeeds


@pytest.fixture
def git(here, monkeypatch):
    """Runs git in a new, empty repository, which is the current folder."""
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(here))
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "A Tester")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "tester@example.com")
        monkeypatch.setenv(f"GIT_{role}_DATE", "2030-01-31T14:00:00+02:00")
    (here / "checkout").mkdir()
    monkeypatch.chdir(here / "checkout")

    def git(*arguments):
        return succeeds(run("git", *arguments)).stdout.strip()

    git("init", "--initial-branch", "main")
    return git
