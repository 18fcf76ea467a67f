import json

import pytest

from rigs.gcp import as_json, error
from rigs.http import Reply
from tfext import SourceError, source
from tfext.gcp import GcpOptions, ProjectOptions, fan_out
from tfext.gcp.sources.folders import gcp_folders
from tfext.gcp.sources.projects import gcp_projects
from tfext.testing import run

ROOT = "organizations/1"
RETAIL = {"retail-0", "retail-1", "retail-2"}


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({}, {"top", "deep", *RETAIL}),
        ({"recursive": False}, {"top"}),
        ({"parent": "folders/11"}, {"deep"}),
        ({"parent": "folders/99"}, set()),
        ({"exclude_folders": ["folders/10"]}, {"top"}),
        ({"exclude_folders": ["11"]}, {"top", *RETAIL}),
        ({"labels": {"env": "prod"}}, {"top", "deep"}),
        ({"labels": {"env": "prod", "a": "b"}}, {"deep"}),
    ],
)
def test_projects_come_from_every_page_and_depth(tree, query, expected):
    assert set(run(gcp_projects, **{"parent": ROOT, **query})) == expected


def test_records_say_where_they_lie(tree):
    deep = json.loads(run(gcp_projects, parent=ROOT)["deep"])
    assert (deep["parent"], deep["folders"]) == ("folders/11", ["folders/10", "folders/11"])
    paths = run(gcp_folders, parent=ROOT, value_field="path")
    assert paths == {"folders/10": "Retail", "folders/11": "Retail/Production"}
    assert set(run(gcp_folders, parent=ROOT, recursive=False)) == {"folders/10"}


def test_an_unreadable_folder_fails_until_it_is_excluded(tree):
    tree.denied.add("folders/11")
    with pytest.raises(
        SourceError, match=r"(?s)folders/11.*resourcemanager.(folders|projects).list.*exclude_folders"
    ):
        run(gcp_projects, parent=ROOT)
    assert set(run(gcp_projects, parent=ROOT, exclude_folders=["folders/11"])) == {"top", *RETAIL}


def test_a_folder_seen_twice_fails(tree):
    tree.add_folder("folders/11", 10)
    with pytest.raises(SourceError, match="listed twice"):
        run(gcp_folders, parent=ROOT)


@pytest.mark.parametrize(
    "reply",
    [
        Reply(200, b"<html>Sign in</html>"),
        Reply(200, b""),
        Reply(200, b"{}", {"Content-Type": "text/plain"}),
        as_json([]),
        as_json({"status": "ok"}),
        as_json({"projects": {}}),
        as_json({"projects": [{"id": 1}]}),
        as_json({"projects": [], "nextPageToken": 2}),
        as_json({"projects": [], "error": {"message": "no"}}),
    ],
)
def test_a_foreign_success_is_an_error(tree, reply):
    tree.setbacks.append(reply)
    with pytest.raises(SourceError, match="not that API's"):
        run(gcp_projects, parent=ROOT, recursive=False)


@pytest.mark.parametrize(
    "reply",
    [
        error(429, "Resource exhausted"),
        error(503, "Unavailable"),
        error(403, "Quota exceeded for quota metric 'Queries' and limit 'Queries per minute'"),
        as_json({"error": {"message": "Slow down", "errors": [{"reason": "userRateLimitExceeded"}]}}, 403),
    ],
)
def test_quota_and_server_errors_are_retried(tree, reply):
    tree.setbacks.append(reply)
    assert set(run(gcp_projects, parent=ROOT, recursive=False)) == {"top"}


def test_a_quota_that_stays_spent_is_named_before_the_deadline(tree):
    tree.setbacks += [error(403, "Slow down", "RATE_LIMIT_EXCEEDED")] * 50
    with pytest.raises(SourceError, match="Lower concurrency"):
        run(gcp_projects, parent=ROOT, recursive=False, timeout_seconds=2)


def _reading(query, read):
    return dict(fan_out(query, lambda scope: [(scope.project_id, read(scope))]))


def _disks(scope):
    url = f"https://compute.googleapis.com/compute/v1/projects/{scope.project_id}/aggregated/disks"
    return len(list(scope.items(url, "disks", includeAllScopes=True)))


def test_authors_fan_out_over_projects(tree):
    @source
    def chosen(query: ProjectOptions):
        return _reading(query, _disks)

    @source
    def plain(query: GcpOptions):
        return _reading(query, _disks)

    page = {"items": {"zones/a": {"disks": [{}]}, "zones/b": {"warning": {"code": "NO_RESULTS_ON_PAGE"}}}}
    tree.serve("compute.disks.aggregatedList", "v1", [page, page])
    assert run(chosen, parent="folders/10", exclude_projects=sorted(RETAIL)) == {"deep": "2"}
    assert run(plain) == {"shop": "2"}
    tree.serve("compute.disks.aggregatedList", "v1", [page, {"unreachables": ["zones/c"]}])
    with pytest.raises(SourceError, match="project shop .*zones/c"):
        run(plain)


@pytest.mark.parametrize(
    ("read", "words"),
    [
        (lambda scope: scope.get(scope.stand_in), "not a Google API"),
        (lambda scope: scope.get("https://x.googleapis.com/?returnPartialSuccess=true"), "Remove it"),
        (
            lambda scope: scope.get(
                "https://cloudresourcemanager.googleapis.com/v3/projects", parent="folders/10"
            ),
            "more pages",
        ),
    ],
)
def test_a_scope_refuses_calls_that_would_leak_or_lose(tree, read, words):
    def with_address(scope):
        scope.stand_in = tree.url
        return read(scope)

    @source
    def reader(query: GcpOptions):
        return _reading(query, with_address)

    with pytest.raises(SourceError, match=words):
        run(reader)
