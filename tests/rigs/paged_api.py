"""A REST API that pages one list in any style."""

import bisect
import json

from rigs.http import Reply

TOKEN = "s3cr3t-t0ken-for-tests"
# For each way that the API can page, the query fields that follow it.
STYLES = {
    "link": {"paging": "link"},
    "keyset-link": {"paging": "link"},
    "next-url": {"paging": "next-url", "next": "links.next"},
    "cursor": {"paging": "cursor", "next": "meta.next_cursor", "page_parameter": "after"},
    "numbered-cursor": {"paging": "cursor", "next": "meta.next_page", "page_parameter": "page"},
    "page": {"paging": "page"},
    "offset": {"paging": "offset"},
}


def as_json(body, status=200, headers=None):
    return Reply(status, json.dumps(body).encode(), headers or {})


def name_of(number):
    return f"host-{number:07}"


class PagedApi:
    def __init__(self, style, count, size, has_total=False):
        self.style, self.size, self.has_total = style, size, has_total
        self.names = [name_of(number * 10) for number in range(count)]  # sorted, with room between
        self.requests = 0

    @property
    def query(self):
        return {
            **STYLES[self.style],
            "items": "data",
            "key_field": "name",
            "total": "meta.total" if self.has_total else None,
        }

    def respond(self, request):
        self.requests += 1
        given, page = request.query, int(request.query.get("page", 1))
        if "after" in given:
            start = bisect.bisect_right(self.names, given["after"])
        else:
            start = int(given.get("offset", max(0, page - 1) * self.size))
        names = self.names[start : start + self.size]
        data = [{"name": name, "served_at": self.requests} for name in names]
        body, headers = {"data": data, "meta": {"total": len(self.names)} if self.has_total else {}}, {}
        if start + self.size < len(self.names):
            if self.style in ("link", "keyset-link"):
                position = f"page={page + 1}" if self.style == "link" else f"after={names[-1]}"
                headers["Link"] = f'<{request.path}?{position}>; rel="next"'
            elif self.style == "next-url":
                body["links"] = {"next": f"http://{request.headers['Host']}{request.path}?page={page + 1}"}
            elif self.style == "cursor":
                body["meta"]["next_cursor"] = names[-1]
            elif self.style == "numbered-cursor":
                body["meta"]["next_page"] = page + 1
        return as_json(body, headers=headers)
