"""Lets a package import each public name on first use, so that an archive needs only what its sources name."""

from collections.abc import Callable


def on_demand(package: str, homes: dict[str, str]) -> Callable[[str], object]:
    """A module's `__getattr__`. `homes` gives each name's module; a build reads it as the package's `_HOMES`."""

    def export(name: str) -> object:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(__import__(homes[name], fromlist=[name]), name)

    return export
