"""What must never pass for all of a list."""

import base64

import msgpack
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rigs import foreign
from rigs.fly import answer
from rigs.http import Reply
from tfext import SourceError
from tfext.fly.sources.apps import fly_apps
from tfext.fly.sources.organizations import fly_organizations
from tfext.fly.sources.volumes import fly_volumes
from tfext.testing import run


def apps(names, total, cursor=""):
    return answer(
        {"apps": [{"id": n, "name": n} for n in names] or None, "total_apps": total, "next_cursor": cursor}
    )


def volumes(name, cursor):
    return answer([{"id": name, "name": name, "region": "ams", "size_gb": 1}], **{"fly-next-cursor": cursor})


def organizations(name, cursor):
    nodes = [dict.fromkeys(["id", "slug", "rawSlug", "name", "type"], name)]
    info = {"hasNextPage": bool(cursor), "endCursor": cursor}
    return answer({"data": {"organizations": {"nodes": nodes, "totalCount": 3, "pageInfo": info}}})


@pytest.mark.parametrize(
    ("source", "query", "page"),
    [
        (fly_apps, {"org": "acme"}, lambda name, cursor: apps(name, 3, cursor)),
        (fly_volumes, {"app": "shop"}, volumes),
        (fly_organizations, {}, organizations),
    ],
    ids=["object", "bare array", "graphql"],
)
def test_a_foreign_body_in_place_of_any_page_fails(fly, source, query, page):
    pages = [page("a", "two"), page("b", "three"), page("c", "")]
    fly.faults = list(pages)
    assert list(run(source, **query)) == ["a", "b", "c"]

    def check(body, position):
        fly.faults = [*pages[:position], Reply(200, body)]
        with pytest.raises(SourceError, match="Listing .* failed"):
            run(source, **query)

    for body in foreign.SAMPLES:
        check(body, 1)
    settings(max_examples=25)(given(foreign.bodies, st.integers(0, 2))(check))()


def test_the_largest_total_of_any_page_counts(fly):
    fly.faults = [apps("a", 3, "next"), apps("", 0)]
    with pytest.raises(SourceError, match="only 1 of 3"):
        run(fly_apps, org="acme")


def test_a_total_that_lags_behind_is_no_fault(fly):
    fly.faults = [apps("ab", 2, "next"), apps("cd", 3)]
    assert list(run(fly_apps, org="acme")) == list("abcd")


def test_flys_own_null_is_an_empty_list(fly):
    fly.faults = [answer(None)]
    assert run(fly_volumes, app="shop") == {}


def macaroon(*caveats):
    third_party = [11, ["https://example.test/auth", b"\x03\x91\x81" * 20, bytes(300)]]
    fields = [[bytes(16), bytes(16), False], "https://example.test/v1", [*caveats, *third_party], bytes(32)]
    return "fm2_" + base64.b64encode(msgpack.packb(fields)).decode()


ORGANIZATION = [0, [70000, 31]]
DEPLOY = macaroon(*ORGANIZATION, 13, [[5, [{"builder": 31}], 3, [{2**40: 31}]], 1])
WHOLE = macaroon(*ORGANIZATION, 4, [1_700_000_000, 2_000_000_000])


@pytest.mark.parametrize(
    "token", [DEPLOY, macaroon(*ORGANIZATION, 3, [{7: 1}]), f"FlyV1 {DEPLOY},{macaroon()}"], ids=range(3)
)
def test_a_token_for_single_apps_cannot_list_an_organization(fly, monkeypatch, token):
    monkeypatch.setenv("FLY_API_TOKEN", token)
    with pytest.raises(SourceError, match="FLY_API_TOKEN is for single apps"):
        run(fly_apps, org="acme")
    assert run(fly_volumes, app="shop") == {}


@pytest.mark.parametrize(
    "token", [WHOLE, macaroon(*ORGANIZATION, 3, [{0: 1}]), f"{DEPLOY},{WHOLE}"], ids=range(3)
)
def test_a_token_for_every_app_lists_the_organization(fly, monkeypatch, token):
    monkeypatch.setenv("FLY_API_TOKEN", token)
    fly.apps = [{"id": "1", "name": "shop"}]
    assert list(run(fly_apps, org="acme")) == ["shop"]
