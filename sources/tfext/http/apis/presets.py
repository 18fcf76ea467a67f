"""What is known of each API, as data.

A `test` is JMESPath on a reply as {status, headers, body, is_null}, with the names of headers in lower case.
"""

from collections.abc import Mapping
from typing import NamedTuple


class Style(NamedTuple):
    """The defaults of the query fields of the same names, for one style of paging."""

    next: str | None = None
    page_parameter: str | None = None


class Loss(NamedTuple):
    """A sign that a successful reply is not all that was asked for."""

    test: str
    message: str


class Throttle(NamedTuple):
    """A sign of throttling other than status 429."""

    test: str
    seconds: float = 0  # to wait, if the reply names no time


class Cap(NamedTuple):
    """A length at which the API ends a list as though it were whole."""

    pattern: str  # for the URL's path, or for a GraphQL document
    most: int
    advice: str
    list_name: str = ""  # if the cap is on only one of the reply's lists


class Preset(NamedTuple):
    token_variable: str | None = None
    token_header: str = "Authorization"
    token_scheme: str = "Bearer"
    headers: Mapping[str, str] = {}
    throttles: tuple[Throttle, ...] = ()
    losses: tuple[Loss, ...] = ()
    advice: Mapping[int, str] = {}  # by status
    graphql_caps: tuple[Cap, ...] = ()
    # The rest is for REST alone.
    paging: str | None = None
    styles: Mapping[str, Style] = {}
    parameters: Mapping[str, str] = {}
    refused_parameters: Mapping[str, str] = {}  # each with the reason
    items: str | None = None
    envelope_field: str | None = None  # beside this field, a reply's only list holds the items
    total: str | None = None  # unlike a query's, a reply may lack it
    empty_test: str | None = None  # for a reply with no list that means an empty list
    omits_links: bool = False  # some lists have numbered pages but no Link, and perhaps no total
    caps: tuple[Cap, ...] = ()


_NARROW_SEARCH = "Split the search into narrower ones, as by date, or use a list that is no search."
_GITHUB_EVENTS = r"^(/api/v3)?(/repos/[^/]+/[^/]+|/(orgs|users)/[^/]+)?/(received_)?events(/public)?/?$"
_HIDDEN_BY_404 = {
    404: "This API also answers 404 when the token may not see the thing. Check both it and url."
}

PRESETS = {
    "github": Preset(
        token_variable="GITHUB_TOKEN",
        headers={"Accept": "application/vnd.github+json"},
        throttles=(
            Throttle(
                """status == `403` && (headers."retry-after" || headers."x-ratelimit-remaining" == '0'"""
                " || contains(to_string(body.message), 'rate limit'))",
                seconds=60,
            ),
            Throttle(
                """body.errors && (headers."x-ratelimit-remaining" == '0' || body.errors[?type == 'RATE_LIMITED'])""",
                seconds=60,
            ),
        ),
        losses=(
            Loss(
                "body.incomplete_results",
                "GitHub's search ran out of time and set incomplete_results.\nRun again, or narrow the search.",
            ),
            Loss(
                """starts_with(headers."x-github-sso" || '', 'partial-results')""",
                "GitHub left out organizations that use single sign-on (X-GitHub-SSO: partial-results).\n"
                "Authorize the token for them in GitHub's settings.",
            ),
            Loss("body.truncated", "GitHub truncated the reply.\nAsk for less at once."),
        ),
        advice=_HIDDEN_BY_404,
        graphql_caps=(Cap(r"\bsearch\s*\(", 1000, _NARROW_SEARCH),),
        paging="link",
        parameters={"per_page": "100"},
        envelope_field="total_count",
        total="total_count",
        caps=(
            Cap(r"^(/api/v3)?/search/", 1000, _NARROW_SEARCH),
            Cap(r"/repos/[^/]+/[^/]+/contents(/|$)", 1000, "List the folder with git/trees instead."),
            Cap(r"/pulls/\d+/commits/?$", 250, "List the commits of the branch instead."),
            Cap(r"/pulls/\d+/files/?$", 3000, "Compare the branches with git instead."),
            Cap(r"/repos/[^/]+/[^/]+/compare/", 300, "Compare the branches with git instead.", "files"),
            Cap(_GITHUB_EVENTS, 300, "GitHub keeps no more of them. List the things themselves instead."),
        ),
    ),
    "gitlab": Preset(
        token_variable="GITLAB_TOKEN",
        advice=_HIDDEN_BY_404,
        paging="link",
        parameters={"per_page": "100"},
        total="header:X-Total",
    ),
    "gitea": Preset(
        token_variable="GITEA_TOKEN",
        losses=(Loss("body.ok == `false`", "Gitea answered with ok: false.\nCheck url and parameters."),),
        advice=_HIDDEN_BY_404,
        paging="link",
        parameters={"limit": "50"},
        envelope_field="ok",
        total="header:X-Total-Count",
        empty_test="""status == `200` && is_null && (headers."x-total-count" || '0') == '0'""",
        omits_links=True,
    ),
    "cloudflare": Preset(
        token_variable="CLOUDFLARE_API_TOKEN",
        losses=(
            Loss(
                "body.success == `false`",
                "Cloudflare answered with success: false.\nCheck url, parameters and the token's permissions.",
            ),
        ),
        paging="page",
        styles={"cursor": Style("result_info.cursor || result_info.cursors.after", "cursor")},
        parameters={"per_page": "50"},
        items="not_null(result.items, result)",
        total="result_info.total_count",
    ),
    "okta": Preset(
        token_variable="OKTA_API_TOKEN",
        token_scheme="SSWS",
        paging="link",
        refused_parameters={
            "q": "Okta does not page such a list. Use its search or filter parameter, or where."
        },
    ),
    "pagerduty": Preset(
        token_variable="PAGERDUTY_TOKEN",
        token_scheme="Token token=",
        headers={"Accept": "application/vnd.pagerduty+json;version=2"},
        paging="offset",
        styles={"offset": Style("more"), "cursor": Style("next_cursor", "cursor")},
        parameters={"limit": "100", "total": "true"},
        envelope_field="limit",
        total="total",
        caps=(Cap("", 10_000, "Narrow the list with parameters."),),
    ),
    "hcp-terraform": Preset(
        token_variable="TFE_TOKEN",
        headers={"Accept": "application/vnd.api+json"},
        advice=_HIDDEN_BY_404,
        paging="next-url",
        styles={"next-url": Style("links.next"), "page": Style(page_parameter="page[number]")},
        parameters={"page[size]": "100"},
        items="data",
        total='meta.pagination."total-count"',
    ),
    "vault": Preset(
        token_variable="VAULT_TOKEN",
        token_header="X-Vault-Token",
        advice={
            404: "Check the mount in url. A version 2 key-value store is listed at /v1/MOUNT/metadata/PATH."
        },
        paging="none",
        parameters={"list": "true"},
        items="data.keys",
        empty_test="status == `404` && body.errors == `[]`",
    ),
}
