"""The declaration of the local family."""

from tfext.family import Family


class Local(Family):
    sources = {"command": "command", "git-info": "git_info", "files-hash": "files_hash"}
    requirements = {"pathspec": "pathspec>=1,<2"}


FAMILY = Local()
