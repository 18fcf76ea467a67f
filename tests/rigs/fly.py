"""A stand-in for Fly.io. Its GraphQL side executes Fly's own schema, so a wrong field fails."""

import functools
import json
import os
from pathlib import Path
from urllib.parse import unquote

import graphql
import pytest

from rigs.http import Reply

TOKEN = "fm2_a-dummy-macaroon-for-tests"
PAGE = 2


@functools.cache
def schema():
    if not (path := os.environ.get("TFEXT_TEST_FLY_SCHEMA")):
        pytest.skip("set TFEXT_TEST_FLY_SCHEMA to the path of schema.graphql from superfly/fly-go")
    return graphql.build_schema(Path(path).read_text(), assume_valid=True)


def answer(body, status=200, **headers):
    return Reply(status, json.dumps(body).encode(), {"fly-request-id": "01REQUEST", **headers})


def connection(nodes):
    def resolve(info, first, after=None):
        start = int(after or 0)
        end = start + min(first, PAGE)
        return {
            "nodes": nodes[start:end],
            "totalCount": len(nodes),
            "pageInfo": {"hasNextPage": end < len(nodes), "endCursor": str(end)},
        }

    return resolve


class Fly:
    """One app, "shop", in the organization "acme". Every list comes in small pages."""

    def __init__(self):
        self.requests = []
        self.faults = []  # replies that come first, in order
        self.apps, self.machines, self.volumes, self.ips, self.certificates = [], [], [], [], []
        self.releases, self.organizations, self.viewer = [], [], None

    def respond(self, request):
        self.requests.append(request)
        if self.faults:
            return self.faults.pop(0)
        if request.path == "/graphql":
            return self._graphql(json.loads(request.body))
        start = int(request.query.get("cursor", 0))

        def page(items):
            return items[start : start + PAGE], str(start + PAGE) if start + PAGE < len(items) else ""

        match [unquote(part) for part in request.path.split("/")[1:]]:
            case ["v1", "apps"] if request.query["org_slug"] == "acme":
                items, cursor = page(self.apps)
                return answer({"apps": items, "total_apps": len(self.apps), "next_cursor": cursor})
            case ["v1", "apps", "shop", "machines" | "volumes" as kind]:
                items, cursor = page(getattr(self, kind))
                return answer(items, **{"fly-next-cursor": cursor})
            case ["v1", "apps", "shop", "ip_assignments"]:
                return answer({"ips": self.ips})
            case ["v1", "apps", "shop", "certificates"]:
                items, cursor = page(
                    [{k: v for k, v in c.items() if k != "dns_requirements"} for c in self.certificates]
                )
                return answer(
                    {"certificates": items, "total_count": len(self.certificates), "next_cursor": cursor}
                )
            case ["v1", "apps", "shop", "certificates", hostname]:
                return answer(next(c for c in self.certificates if c["hostname"] == hostname))
        return answer({"error": "app not found"}, 404)

    def _graphql(self, request):
        def app(info, name):
            if name != "shop":
                raise graphql.GraphQLError("Could not find App", extensions={"code": "NOT_FOUND"})
            return {"releasesUnprocessed": connection(self.releases)}

        root = {"app": app, "organizations": connection(self.organizations), "viewer": self.viewer}
        return answer(
            graphql.graphql_sync(
                schema(), request["query"], root, variable_values=request["variables"]
            ).formatted
        )
