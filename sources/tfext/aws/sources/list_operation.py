from collections.abc import Iterator
from typing import Any

from tfext import source
from tfext.aws import ListOptions, list_pairs


@source(key="JMESPath")
def aws_list(query: ListOptions) -> Iterator[tuple[Any, Any]]:
    """Whatever an AWS list operation returns, from every page.

    It needs the operation's own IAM action. Build its archive with --aws-service for each service.
    """
    return list_pairs(query)
