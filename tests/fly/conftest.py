import pytest

from rigs.fly import TOKEN, Fly
from rigs.http import serving


@pytest.fixture
def fly(monkeypatch):
    fly = Fly()
    with serving(fly.respond) as fly.url:
        monkeypatch.setenv("FLY_FLAPS_BASE_URL", fly.url)
        monkeypatch.setenv("FLY_API_BASE_URL", fly.url)
        monkeypatch.setenv("FLY_API_TOKEN", TOKEN)
        yield fly
