"""Reads the settings that `uv pip` will see, to tell which of them the user has left to pip."""

import os
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from uv import find_uv_bin

from tfext_build import toml
from tfext_build.errors import BuildError
from tfext_build.packages.pip_config import is_on

Table = dict[str, Any]


@dataclass(frozen=True)
class UvConfig:
    tables: list[Table]  # the one that wins comes first

    def sets(self, key: str) -> bool:
        """Whether a file has this key, or its UV_ variable is set."""
        variable = "UV_" + key.upper().replace("-", "_")
        return bool(os.environ.get(variable)) or any(key in table for table in self.tables)

    @property
    def replaces_default_index(self) -> bool:
        return (
            bool(os.environ.get("UV_DEFAULT_INDEX"))
            or self.sets("index-url")
            or any(index.get("default") for index in self._indexes())
        )

    @property
    def added_indexes(self) -> list[Table]:
        """Those that uv searches for every package, ahead of the default one."""
        urls = os.environ.get("UV_EXTRA_INDEX_URL", "").split()
        urls += [url for table in self.tables for url in as_list(table.get("extra-index-url"))]
        searched = [index for index in self._indexes() if not (index.get("explicit") or index.get("default"))]
        return [*searched, *({"url": url} for url in urls)]

    def _indexes(self) -> Iterator[Table]:
        """An index hides the later ones of its name, even one that was the default."""
        declared: list[Table] = []
        for entry in os.environ.get("UV_INDEX", "").split():
            name, _, url = entry.partition("=")
            declared.append({"name": name, "url": url} if url and ":" not in name else {"url": entry})
        declared += [as_table(index) for table in self.tables for index in as_list(table.get("index"))]
        names = []
        for index in declared:
            if "name" not in index or index["name"] not in names:
                yield index
            names.append(index.get("name"))


def read_uv_config() -> UvConfig:
    if chosen := os.environ.get("UV_CONFIG_FILE"):  # read even under UV_NO_CONFIG
        files = [read_toml(Path(os.environ.get("UV_WORKING_DIR", ""), chosen))]
    elif is_on(os.environ.get("UV_NO_CONFIG")):
        files = []
    else:
        files = [_project_settings(), *map(read_toml, _user_and_system_files())]
    return UvConfig([*(as_table(file.get("pip")) for file in files), *files])


def _project_settings() -> Table:
    """The one uv.toml or pyproject.toml that counts. uv is asked, since that depends on the whole workspace.

    Should its log ever change, no file is found and pip's index stays, which is the safe mistake.
    """
    log = subprocess.run(
        [find_uv_bin(), "cache", "dir", "--verbose", "--color", "never"],
        env={**os.environ, "RUST_LOG": "uv_settings=debug"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    ).stderr
    for skipped in re.findall(r"Failed to parse `?(.+?)`? during settings discovery", log):
        # uv only warns. Its words are not passed on, since they may show a line with a password.
        text = _text(Path(os.environ.get("UV_WORKING_DIR", ""), skipped))
        if "tool.uv" in text and "index" in text:
            raise BuildError(
                f"uv cannot read its settings in {skipped}, and would ignore the package index there.\n"
                "Run `uv cache dir` to see the mistake, and correct it."
            )
    found = re.search(r"Found workspace configuration at:? `?(.+\.toml)", log)
    if not found:
        return {}
    document = read_toml(Path(found[1]))
    return (
        as_table(as_table(document.get("tool")).get("uv"))
        if found[1].endswith("pyproject.toml")
        else document
    )


def _user_and_system_files() -> list[Path]:
    if os.name == "nt":
        user = os.environ.get("APPDATA", "")
        system = [os.environ.get("SYSTEMDRIVE", "C:") + "/ProgramData"]
    else:
        user = os.environ.get("XDG_CONFIG_HOME", "")
        system = [*(os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(os.pathsep), "/etc"]
    if not os.path.isabs(user):
        user = os.path.expanduser("~/.config")
    if is_on(os.environ.get("UV_NO_SYSTEM_CONFIG")):
        system = []
    present = [path for folder in system if os.path.isfile(path := Path(folder, "uv/uv.toml"))]
    return [Path(user, "uv/uv.toml"), *present[:1]]


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except (OSError, ValueError):
        return ""


def read_toml(path: Path) -> Table:
    try:
        return toml.parse(_text(path), str(path))
    except BuildError:  # uv reports a damaged uv.toml itself
        return {}


def as_table(value: object) -> Table:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
