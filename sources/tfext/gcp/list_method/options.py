"""The query fields of gcp-list."""

from typing import Annotated, Any

from tfext.authoring.markers import Matches, NotEmpty
from tfext.gcp.options import ProjectOptions
from tfext.listing.picking import Picking

Location = Annotated[str, Matches(r"[\w-]+", "a region, a zone or another location, like us-east1")]


class ListOptions(ProjectOptions, Picking):
    method: Annotated[str, "As Google's reference names it, like compute.instances.aggregatedList."]
    api_version: Annotated[
        str | None, NotEmpty(), "The API's version. Default: the newest stable one that has the method."
    ] = None
    parameters: Annotated[
        dict[str, Any], "The method's parameters, less paging tokens. Text may hold {project} and {location}."
    ] = {}
    locations: Annotated[
        list[Location] | None,
        NotEmpty(),
        "Regions or zones, if the method takes one. Many APIs read - as all.",
    ] = None
    items: Annotated[str | None, "JMESPath to the list in a page. Default: its only list."] = None
    allow_sensitive: Annotated[bool, "Return fields that can hold secrets. They end up in state."] = False
