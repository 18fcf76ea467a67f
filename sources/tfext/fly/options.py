"""The query fields that name an app or an organization."""

from typing import Annotated

from tfext.authoring.markers import Matches
from tfext.authoring.struct import Struct

# It becomes part of a URL's path.
_NAME = Matches(r"[A-Za-z0-9][\w.-]*", "a name of letters, digits and hyphens")


class AppOptions(Struct):
    app: Annotated[str, _NAME, "The app's name."]


class OrganizationOptions(Struct):
    org: Annotated[str, _NAME, "The organization's slug; personal for your own."]
