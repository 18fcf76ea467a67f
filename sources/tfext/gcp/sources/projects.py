from collections.abc import Iterator
from typing import Annotated

from tfext import Struct, source
from tfext.gcp import TreeOptions, projects_below


class Options(TreeOptions):
    labels: Annotated[dict[str, str], "Labels that must all match."] = {}


class Project(Struct):
    project_id: str
    number: str
    display_name: str
    parent: str
    folders: Annotated[list[str], "The folders between the query's parent and the project, outermost first."]
    labels: dict[str, str]


@source(key="project_id", permissions=["resourcemanager.folders.list", "resourcemanager.projects.list"])
def gcp_projects(query: Options) -> Iterator[Project]:
    """Every active project in an organization or a folder, at any depth."""
    for project, folders in projects_below(query):
        labels = project.get("labels", {})
        if query.labels.items() <= labels.items():
            yield Project(
                project_id=project["projectId"],
                number=project["name"].removeprefix("projects/"),
                display_name=project.get("displayName", ""),
                parent=project["parent"],
                folders=[folder["name"] for folder in folders],
                labels=labels,
            )
