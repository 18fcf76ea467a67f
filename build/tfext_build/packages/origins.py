"""Stops a build that would take a package from another place than the one that the source declares for uv.

A stranger's package of the same name on the public index would otherwise be locked in its place.
"""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import urlsplit

from packaging.utils import canonicalize_name

from tfext.errors import quote
from tfext_build.errors import BuildError
from tfext_build.inputs.sources import Input
from tfext_build.packages.index import Index
from tfext_build.packages.lock import Lock
from tfext_build.packages.pip_config import read_pip_settings
from tfext_build.packages.requirements import Requirement
from tfext_build.packages.uv_config import Table, as_list, as_table, read_toml, read_uv_config

_PUBLIC = "https://pypi.org/simple"


def check_origins(
    inputs: Iterable[Input], requirements: list[Requirement], index: Index, lock: Lock | None
) -> None:
    """Packages that are locked, or given as wheels, have their origin already."""
    settled = {*dict(lock.pins if lock else []), *(r.name for r in requirements if r.is_direct)}
    wanted = {requirement.name for requirement in requirements} - settled
    if index.wheels or not wanted:
        return
    for source in (source for source in inputs if source.is_file):
        path = Path(source.location)
        declared = [(path, url) for url in _indexes_for_all(source.uv_settings)]
        declared += _pinned_indexes(path, source.uv_settings, wanted)
        for project, settings in _projects_of(path):
            declared += _pinned_indexes(project, settings, wanted)
        for file, url in declared:
            if _place(url) not in _searched_first():
                raise BuildError(
                    f"{file} names the package index {quote(url)}, which this build would not search first.\n"
                    "Set UV_INDEX to it, or add it to a uv.toml as an [[index]] that is not explicit."
                )


def _projects_of(path: Path) -> Iterator[tuple[Path, Table]]:
    """The nearest pyproject.toml, and that of any workspace around it, each with its [tool.uv]."""
    files = filter(Path.is_file, (folder / "pyproject.toml" for folder in path.parents))
    for number, file in enumerate(files):
        settings = as_table(as_table(read_toml(file).get("tool")).get("uv"))
        if number == 0 or "workspace" in settings:
            yield file, settings


def _indexes_for_all(settings: Table) -> list[str]:
    indexes = map(as_table, as_list(settings.get("index")))
    urls = [index.get("url") for index in indexes if not index.get("explicit")]
    urls += [settings.get("index-url"), *as_list(settings.get("extra-index-url"))]
    return [url for url in urls if isinstance(url, str)]


def _pinned_indexes(file: Path, settings: Table, wanted: set[str]) -> Iterator[tuple[Path, str]]:
    urls = {index.get("name"): index.get("url") for index in map(as_table, as_list(settings.get("index")))}
    for name, given in as_table(settings.get("sources")).items():
        for origin in (as_list(given) or [given]) if canonicalize_name(name) in wanted else []:
            if "index" not in as_table(origin):
                raise BuildError(
                    f"{file} takes {quote(name)} from a folder, a URL or git, and the build would ask the index.\n"
                    "Make a wheel of it with `uv build`, and pass that with --with FILE.whl."
                )
            if isinstance(url := urls.get(origin["index"]), str):
                yield file, url


def _searched_first() -> set[tuple[str, str]]:
    uv, pip = read_uv_config(), read_pip_settings()
    urls = [_PUBLIC, *(url for table in uv.tables for url in _indexes_for_all(table))]
    urls += [str(index.get("url")) for index in uv.added_indexes]
    urls += [os.environ.get(name, "") for name in ("UV_DEFAULT_INDEX", "UV_INDEX_URL")]
    if not (uv.replaces_default_index or pip.get("extra-index-url")):  # among pip's, the best version wins
        urls.append(pip.get("index-url", ""))
    return set(map(_place, urls))


def _place(url: str) -> tuple[str, str]:
    """Without the login, which one of the two may lack."""
    parts = urlsplit(url)
    return parts.netloc.rpartition("@")[2].lower(), parts.path.rstrip("/")
