"""The query fields of rest-list and graphql-list."""

from typing import Annotated, Any, Literal

from tfext.authoring.markers import NotEmpty
from tfext.http.apis.options import HttpOptions
from tfext.listing.picking import Picking

PagingName = Literal["link", "next-url", "cursor", "page", "offset", "none"]


class RestOptions(HttpOptions, Picking):
    parameters: Annotated[
        dict[str, str | None], "Added to the URL's query string, as text. A null is left out."
    ] = {}
    paging: Annotated[PagingName | None, "How the API pages. This or api is required."] = None
    next: Annotated[str | None, "JMESPath to the next URL or cursor, or header:NAME."] = None
    page_parameter: Annotated[str | None, "The parameter that takes the cursor, page or offset."] = None
    first_page: Annotated[int | None, "The number of the first page. Default: 1."] = None
    total: Annotated[str | None, "JMESPath to the count of all items, header:NAME, or none."] = None
    items: Annotated[
        str | None, "JMESPath to the list in a reply. Default: the preset's, or the whole reply."
    ] = None


class GraphqlOptions(HttpOptions, Picking):
    document: Annotated[str, NotEmpty(), "A GraphQL query that takes $cursor."]
    variables: Annotated[dict[str, Any], "The query's other variables."] = {}
    connection: Annotated[
        str | None, "JMESPath, below data, to the connection. Left out, the error lists them."
    ] = None
    items: Annotated[str | None, "JMESPath to the list in the connection. Default: its nodes."] = None
