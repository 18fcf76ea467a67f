"""Matches names against gitignore patterns."""

import re
import unicodedata
from collections.abc import Iterable

from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from tfext.errors import SourceError, quote


class Pattern:
    """One line of a gitignore file. Names are relative, with / between their parts."""

    def __init__(self, line: str, subject: str) -> None:
        self.line = line
        text = unicodedata.normalize("NFC", line)
        if re.search(r"\[.*\[:\w+:\]", text):  # pathspec would read it as something else
            raise SourceError(f"{subject} has {quote(line)}. Write its class as a range, like [0-9].")
        self._folders_only = text.rstrip().endswith("/")
        try:
            self._compiled = GitIgnoreSpecPattern(text.rstrip()[:-1] if self._folders_only else text)
        except (ValueError, re.error):
            raise SourceError(
                f"{subject} has {quote(line)}, which is no gitignore pattern. Correct it."
            ) from None
        self.is_blank = self._compiled.include is None
        self.is_negated = self._compiled.include is False

    def matches(self, name: str, is_folder: bool) -> bool:
        """Whether it matches this very name, and not only a folder above it."""
        found = self._compiled.match_file(name) if is_folder or not self._folders_only else None
        # pathspec captures the slash after a folder that matched.
        return found is not None and not any(found.match.groupdict().values())

    def covers(self, file: str) -> bool:
        """Whether it matches a file, or a folder above it."""
        folders = (file[: slash.start()] for slash in re.finditer("/", file))
        return self.matches(file, False) or any(self.matches(folder, True) for folder in folders)


def read_patterns(lines: Iterable[str], subject: str) -> list[Pattern]:
    return [pattern for line in lines if not (pattern := Pattern(line, subject)).is_blank]


def is_ignored(patterns: list[Pattern], name: str, is_folder: bool) -> bool:
    """As git decides it, for a name in a folder that is not ignored: the last match wins."""
    return next((not each.is_negated for each in reversed(patterns) if each.matches(name, is_folder)), False)


def is_included(patterns: list[Pattern], file: str) -> bool:
    return next((not each.is_negated for each in reversed(patterns) if each.covers(file)), False)
