from tfext.errors import TfextError


class BuildError(TfextError):
    """A build that cannot go on, with the cause and the fix."""
