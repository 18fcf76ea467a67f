from typing import Annotated, Literal

from tfext import SourceError, Struct, source
from tfext.fly import Fly

_DOCUMENT = "query { viewer { __typename email name ... on User { id } } }"


class User(Struct):
    type: Annotated[Literal["user", "token"], "A token stands for no person."]
    id: Annotated[str, "Empty for a token."]
    email: str
    name: str


@source
def fly_user() -> User:
    """Whom the Fly.io token belongs to."""
    viewer = Fly().graphql("Reading the user", _DOCUMENT)["viewer"]
    if viewer is None:
        raise SourceError("Fly.io knows no user for this token. Check that it is current.")
    return User(
        type="user" if viewer["__typename"] == "User" else "token",
        id=viewer.get("id", ""),
        email=viewer["email"],
        name=viewer["name"] or "",
    )
