"""The filters that several listings share."""

from collections.abc import Callable, Iterable, Mapping
from fnmatch import fnmatchcase


def has_tags(
    wanted: Mapping[str, str], fetch: Callable[[], Iterable[Mapping[str, str]]], prefix: str = ""
) -> bool:
    """Fetches only if tags are wanted. KMS calls their parts TagKey and TagValue, hence `prefix`."""
    if not wanted:
        return True
    return wanted.items() <= {tag[f"{prefix}Key"]: tag.get(f"{prefix}Value", "") for tag in fetch()}.items()


def any_matches(glob: str | None, names: Iterable[str], *, any_case: bool = False) -> bool:
    fold = str.lower if any_case else str
    return not glob or any(fnmatchcase(fold(name), fold(glob)) for name in names)
