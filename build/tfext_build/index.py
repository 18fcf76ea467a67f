"""Runs uv against the package index that the user has set up, for uv or for pip."""

import configparser
import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from uv import find_uv_bin

from tfext.errors import debug, quote
from tfext_build.errors import BuildError

# pip's setting, and the variable that says the same to uv.
_FROM_PIP = {
    "index-url": "UV_INDEX_URL",
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "trusted-host": "UV_INSECURE_HOST",
    "cert": "SSL_CERT_FILE",
    "client-cert": "SSL_CLIENT_CERT",
    "proxy": "ALL_PROXY",
}


class UvFailed(BuildError):
    @property
    def found_no_solution(self) -> bool:
        return "No solution found" in str(self)


class Index:
    """`wheels` replaces the index with a folder. `compiled` adds one, for wheels that are made here."""

    def __init__(self, wheels: Path | None = None, compiled: Path | None = None) -> None:
        if wheels and not wheels.is_dir():
            raise BuildError(f"The wheel folder {quote(wheels)} does not exist.")
        self.wheels = wheels
        self.compiled = compiled

    def uv(self, command: str, *arguments: str | Path) -> None:
        environment, options = self._settings()
        if self.compiled and self.compiled.is_dir():
            # As flags, all of them, because one flag would replace the variable's folders.
            for place in [str(self.compiled.absolute()), *environment.get("UV_FIND_LINKS", "").split(",")]:
                options += ["--find-links", place] if place else []
        fixed = ["--quiet", "--color", "never", "--no-python-downloads", "--python", sys.executable]
        debug(f"uv pip {command} {' '.join(map(str, arguments))}")
        done = subprocess.run(
            [find_uv_bin(), "pip", command, *fixed, "--only-binary", ":all:", *options, *arguments],
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
        if done.returncode:
            lines = [line.strip() for line in done.stderr.splitlines() if line.strip()]
            raise UvFailed("\n".join(line for line in lines if "`--no-build`" not in line))

    def _settings(self) -> tuple[dict[str, str], list[str]]:
        """URLs go in the environment, since they may hold a password."""
        environment = dict(os.environ)
        if self.wheels:
            return environment, ["--no-index", "--offline", "--find-links", str(self.wheels.absolute())]
        pip, options = _pip_settings(), []
        if _uv_has_an_index():
            pip = {key: value for key, value in pip.items() if "index" not in key}
        for key in ("extra-index-url", "find-links"):  # pip passes over a missing folder; uv would stop
            pip[key] = " ".join(place for place in pip.get(key, "").split() if not _is_missing(place))
        for key, variable in _FROM_PIP.items():
            if pip.get(key):
                environment.setdefault(variable, " ".join(pip[key].split()))
        if pip["extra-index-url"]:
            environment.setdefault("UV_INDEX_STRATEGY", "unsafe-best-match")  # as pip reads several
        if pip["find-links"]:
            environment.setdefault("UV_FIND_LINKS", ",".join(pip["find-links"].split()))
        if pip.get("no-index", "").lower() in ("1", "true", "yes", "on"):
            options.append("--no-index")
        return environment, options


def _is_missing(place: str) -> bool:
    url = urlsplit(place)
    return not url.scheme.startswith("http") and not os.path.exists(
        url2pathname(url.path) if url.scheme == "file" else place
    )


def _config_home() -> Path:
    return Path(
        os.environ.get("XDG_CONFIG_HOME") or os.environ.get("APPDATA") or os.path.expanduser("~/.config")
    )


def _uv_has_an_index() -> bool:
    if any(os.environ.get(name) for name in ("UV_INDEX", "UV_DEFAULT_INDEX", "UV_INDEX_URL")):
        return True
    from tfext_build import toml

    here = [
        folder / name
        for folder in (Path.cwd(), *Path.cwd().parents)
        for name in ("uv.toml", "pyproject.toml")
    ]
    for path in [
        *here,
        _config_home() / "uv/uv.toml",
        Path("/etc/uv/uv.toml"),
        Path(os.environ.get("UV_CONFIG_FILE", "")),
    ]:
        with contextlib.suppress(OSError, ValueError, BuildError):
            table = toml.parse(path.read_text(encoding="utf-8"), str(path))
            table = table.get("tool", {}).get("uv", {}) if path.name == "pyproject.toml" else table
            if {"index", "index-url"} & {*table, *table.get("pip", {})}:
                return True
    return False


def _pip_settings() -> dict[str, str]:
    settings: dict[str, str] = {}
    files = configparser.RawConfigParser(strict=False)
    for path in _pip_files():
        try:
            files.read(path, encoding="utf-8-sig")
        except (configparser.Error, UnicodeError):
            # Going on would fetch from the public index what was meant to come from a private one.
            raise BuildError(
                f"Cannot read pip's settings in {path}. Check them with `pip config list`."
            ) from None
    for section in ("global", "install"):
        if files.has_section(section):
            settings.update((key.replace("_", "-"), value) for key, value in files.items(section))
    for name, value in os.environ.items():
        if name.startswith("PIP_") and value:
            settings[name[4:].lower().replace("_", "-")] = value
    return settings


def _pip_files() -> Iterator[Path]:
    """In pip's order: later files win."""
    chosen = os.environ.get("PIP_CONFIG_FILE")
    if chosen == os.devnull:
        return
    name, home = "pip.ini" if os.name == "nt" else "pip.conf", Path(os.path.expanduser("~"))
    shared = os.environ.get("PROGRAMDATA") or os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg"
    yield from (Path(folder, "pip", name) for folder in shared.split(os.pathsep))
    yield from (Path("/etc", name), Path("/Library/Application Support/pip", name))
    if not (chosen and os.path.exists(chosen)):
        yield from (home / folder / name for folder in ("pip", ".pip", "Library/Application Support/pip"))
        yield _config_home() / "pip" / name
    yield Path(sys.prefix, name)
    if chosen:
        yield Path(chosen)
