"""Whole lists from Fly.io's REST and GraphQL APIs."""

import os
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

from tfext.errors import SourceError
from tfext.fly.transport import Reply, Transport

_TRANSIENT = {"SERVER_ERROR", "SERVICE_UNAVAILABLE", "INTERNAL_SERVER_ERROR"}
_MISSING = object()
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
            body = reply.body if field and isinstance(reply.body, dict) else {}
            items = body.get(field, _MISSING) if field else reply.body
            following = body.get("next_cursor") or reply.headers.get("fly-next-cursor")
            # Go writes null for an empty list. As a whole body, only the header tells it from anyone's null.
            if items is None and not field and "fly-request-id" not in reply.headers:
                items = _MISSING
            return reply, items, following, body.get("total_count") or body.get("total_apps")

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
                if not (isinstance(connection, dict) and name in connection):
                    raise _foreign(action, reply)
                if (connection := connection[name]) is None:
                    raise reply.failure(
                        action, f"found no {name}", "Check its name, and that the token may read it."
                    )
            match connection:
                case {"pageInfo": {"hasNextPage": True, "endCursor": None | ""}}:
                    raise reply.failure(action, "there is a next page, but no cursor to it", _RUN_AGAIN)
                case {
                    "pageInfo": {"hasNextPage": bool(more), "endCursor": end},
                    "nodes": nodes,
                    "totalCount": total,
                }:
                    return reply, nodes, end if more else None, total
            raise _foreign(action, reply)

        return _follow(action, read)


_Page = tuple[Reply, Any, Any, Any]  # with what it gives as its items, the next cursor and the total


def _follow(action: str, read: Callable[[str | None], _Page]) -> list[Any]:
    found: list[Any] = []
    cursor, seen = None, set()
    # Fly's total can be a little off, so more items are no fault. Fewer cannot be told from a loss.
    expected = 0
    while True:
        reply, items, cursor, total = read(cursor)
        if not (
            isinstance(items, list | None)
            and isinstance(cursor, str | None)
            and isinstance(total, int | None)
        ):
            raise _foreign(action, reply)
        if None in (items := items or []):
            raise reply.failure(action, "an item was null", _RUN_AGAIN)
        if not all(isinstance(item, dict) for item in items):
            raise _foreign(action, reply)
        found += items
        expected = max(expected, total or 0)
        if not cursor:
            if len(found) < expected:
                raise reply.failure(action, f"only {len(found)} of {expected} items came", _RUN_AGAIN)
            return found
        if cursor in seen:
            raise reply.failure(action, "a cursor was repeated", _RUN_AGAIN)
        seen.add(cursor)


def _foreign(action: str, reply: Reply) -> SourceError:
    return reply.failure(action, "the reply held no list", "Check any proxy or base URL.")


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
