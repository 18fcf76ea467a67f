from collections.abc import Iterator
from typing import Annotated

from tfext import Struct, source
from tfext.gcp import TreeOptions, folders_below


class Folder(Struct):
    name: Annotated[str, "As in folders/123."]
    display_name: str
    parent: str
    path: Annotated[str, "The display names below the query's parent, as in Retail/Production."]


@source(key="name", permissions=["resourcemanager.folders.list"])
def gcp_folders(query: TreeOptions) -> Iterator[Folder]:
    """Every active folder in an organization or a folder, at any depth."""
    for folder, above in folders_below(query):
        names = [step.get("displayName", "") for step in (*above, folder)]
        yield Folder(
            name=folder["name"], display_name=names[-1], parent=folder["parent"], path="/".join(names)
        )
