from typing import Annotated

from tfext import NotEmpty, Struct, source
from tfext.local import Checkout

_SHORT = 7  # git's own length grows with the clone, so it would differ between runners


class Options(Struct):
    path: Annotated[str, NotEmpty(), "Any folder in the checkout, from the root module."] = "."


class GitInfo(Struct):
    commit: str
    short_commit: Annotated[str, "Its first seven characters."]
    branch: Annotated[str, "Empty if the checkout is detached."]
    tags: Annotated[list[str], "The tags of this commit, sorted."]
    dirty: Annotated[bool, "Whether any file is changed, or is new and not ignored."]
    committed_at: Annotated[str, "RFC 3339, in UTC."]
    remote_url: Annotated[str, "With no credentials. Empty if there is no remote."]


@source
def git_info(query: Options) -> GitInfo:
    """The commit, branch, tags and remote of a git checkout. It needs git on the runner."""
    checkout = Checkout(query.path)
    return GitInfo(
        commit=checkout.commit,
        short_commit=checkout.commit[:_SHORT],
        branch=checkout.branch(),
        tags=checkout.tags(),
        dirty=checkout.is_dirty(),
        committed_at=checkout.committed_at(),
        remote_url=checkout.remote_url(),
    )
