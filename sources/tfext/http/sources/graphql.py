from collections.abc import Iterator
from typing import Any

from tfext import source
from tfext.http import GraphqlOptions, graphql_pairs


@source(key="JMESPath")
def graphql_list(query: GraphqlOptions) -> Iterator[tuple[Any, Any]]:
    """Every node of a GraphQL connection, from every page. It refuses mutations."""
    return graphql_pairs(query)
