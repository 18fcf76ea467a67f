"""Whole lists from Fly.io's REST and GraphQL APIs."""

import os
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

from tfext.errors import SourceError
from tfext.fly.transport import Reply, Transport

_TRANSIENT = {"SERVER_ERROR", "SERVICE_UNAVAILABLE", "INTERNAL_SERVER_ERROR"}
_RUN_AGAIN = "The list cannot be completed. Run again."


class Fly:
    def __init__(self) -> None:
        self._transport = Transport()

    def get(self, action: str, path: str, **parameters: object) -> Reply:
        query = f"?{urlencode(parameters)}" if parameters else ""
        return self._transport.send(
            action, f"{_base('FLY_FLAPS_BASE_URL', 'https://api.machines.dev')}/v1{path}{query}"
        )

    def listing(self, action: str, path: str, field: str | None = None, **parameters: object) -> list[Any]:
        """The items under `field` on every page, or the pages themselves if they are bare arrays."""

        def read(cursor: str | None) -> _Page:
            reply = self.get(action, path, **parameters, **({"cursor": cursor} if cursor else {}))
            body = reply.body if isinstance(reply.body, dict) else {}
            items = body.get(field, "missing") if field else reply.body
            if not isinstance(items, list | None):  # Go writes null for an empty list
                raise reply.failure(action, "the reply held no list", "Check any proxy or base URL.")
            following = body.get("next_cursor") or reply.headers.get("fly-next-cursor")
            return reply, items or [], following, body.get("total_count") or body.get("total_apps")

        return _follow(action, read)

    def graphql(self, action: str, document: str, **variables: object) -> Reply:
        url = _base("FLY_API_BASE_URL", "https://api.fly.io") + "/graphql"
        reply = self._transport.send(action, url, {"query": document, "variables": variables}, _is_transient)
        # Data beside errors may be partial.
        if errors := _errors(reply.body):
            again = "It was retried until the deadline. Run again." if _is_transient(reply.body) else ""
            problem = "; ".join(str(error.get("message")) for error in errors)
            raise reply.failure(
                action, problem, again or "Check the query, and that the token may read this."
            )
        if not (isinstance(reply.body, dict) and reply.body.get("data")):
            raise reply.failure(action, "the reply held no data", "Check any proxy or base URL.")
        return reply

    def nodes(self, action: str, document: str, path: list[str], **variables: object) -> list[Any]:
        """Of the connection at `path`. The document takes $after, and asks for pageInfo and totalCount."""

        def read(cursor: str | None) -> _Page:
            reply = self.graphql(action, document, after=cursor, **variables)
            connection = reply.body["data"]
            for name in path:
                if (connection := connection[name]) is None:
                    raise reply.failure(
                        action, f"found no {name}", "Check its name, and that the token may read it."
                    )
            info = connection["pageInfo"]
            if info["hasNextPage"] and not info["endCursor"]:
                raise reply.failure(action, "there is a next page, but no cursor to it", _RUN_AGAIN)
            following = info["endCursor"] if info["hasNextPage"] else None
            return reply, connection["nodes"] or [], following, connection["totalCount"]

        return _follow(action, read)


_Page = tuple[Reply, list[Any], str | None, int | None]  # with its items, the next cursor and the total


def _follow(action: str, read: Callable[[str | None], _Page]) -> list[Any]:
    found: list[Any] = []
    cursors: list[str | None] = [None]
    while True:
        reply, items, cursor, total = read(cursors[-1])
        if None in items:
            raise reply.failure(action, "an item was null", _RUN_AGAIN)
        found += items
        if cursor in cursors[1:]:
            raise reply.failure(action, "a cursor was repeated", _RUN_AGAIN)
        if not cursor and len(found) < (total or 0):
            raise reply.failure(action, f"only {len(found)} of {total} items came", _RUN_AGAIN)
        if not cursor:
            return found
        cursors.append(cursor)


def _errors(body: Any) -> list[dict[str, Any]]:
    errors = body.get("errors") or [] if isinstance(body, dict) else []
    return [error if isinstance(error, dict) else {"message": error} for error in errors]


def _is_transient(body: Any) -> bool:
    codes = {(error.get("extensions") or {}).get("code") for error in _errors(body)}
    return bool(codes) and codes <= _TRANSIENT


def _base(variable: str, default: str) -> str:
    url = os.environ.get(variable) or default
    if not re.fullmatch(r"https?://[!-~]+", url):
        raise SourceError(f"{variable} must be a URL, like {default}.")
    return url.rstrip("/")
