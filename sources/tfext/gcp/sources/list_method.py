from collections.abc import Iterator
from typing import Any

from tfext import source
from tfext.gcp import ListOptions, list_pairs


@source(key="JMESPath")
def gcp_list(query: ListOptions) -> Iterator[tuple[Any, Any]]:
    """Whatever a Google Cloud list method returns, from every page.

    It needs the method's own permission. Build its archive with --gcp-api for each API.
    """
    return list_pairs(query)
