from collections.abc import Iterator
from typing import Any

from tfext import source
from tfext.http import RestOptions, rest_pairs


@source(key="JMESPath")
def rest_list(query: RestOptions) -> Iterator[tuple[Any, Any]]:
    """Every item of a paged REST API. It only sends GET.

    Name a preset in api, or say how the API pages in paging.
    """
    return rest_pairs(query)
