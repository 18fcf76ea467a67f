"""The query fields that name an app or an organization."""

from typing import Annotated

from pydantic import Field

from tfext.authoring.models import Query, matching

# It becomes part of a URL's path.
Name = Annotated[str, matching(r"[A-Za-z0-9][\w.-]*", "a name of letters, digits and hyphens")]


class AppQuery(Query):
    app: Name = Field(description="The app's name.")
