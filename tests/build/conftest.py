import pytest


@pytest.fixture
def cache(here, monkeypatch):
    monkeypatch.setenv("TFEXT_CACHE", str(here / "cache"))
    return here / "cache"
