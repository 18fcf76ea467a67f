"""The part of a module that fails the plan when a source's files differ from those in the archive."""

import unicodedata
from typing import NamedTuple

from tfext_build.files import Tree, sha256
from tfext_build.terraform import hcl


class StaleCheck(NamedTuple):
    locals: str
    precondition: str


def render_stale_check(archive_name: str, files: Tree) -> StaleCheck | None:
    """`files` are by their paths from the archive's folder. None if there is nothing to check."""
    accepted = {
        path: _accepted_hashes(file.data)
        for path, file in sorted(files.items())
        if _terraform_can_spell(path)
    }
    if not accepted:
        return None
    hashes = {hcl.string(path): hcl.literal(each, 2) for path, each in accepted.items()}
    seal = sha256("".join(sorted(one for each in accepted.values() for one in each)).encode())
    return StaleCheck(
        _LOCALS.replace("SEAL", seal).replace("HASHES", hcl.attributes(hashes, 2)),
        _PRECONDITION.replace("ARCHIVE", hcl.escape(archive_name)),
    )


def _terraform_can_spell(path: str) -> bool:
    """Its strings are UTF-8, and it composes the accents in each of them."""
    return unicodedata.normalize("NFC", path).encode(errors="replace").decode() == path


def _accepted_hashes(data: bytes) -> list[str]:
    """A binary file has one. Text has one with LF, then one with CRLF, then its own if it mixes them.

    They are of bytes, because Terraform's file() refuses what is not UTF-8 and normalizes the rest.
    """
    if b"\0" in data:
        return [sha256(data)]
    with_lf = data.replace(b"\r\n", b"\n")
    return list(dict.fromkeys(map(sha256, (with_lf, with_lf.replace(b"\n", b"\r\n"), data))))


_LOCALS = r"""
locals {
  # The SHA-256 of each file that was built, by its path from the archive. Text has one for each kind of line ending.
  built = {
HASHES  }

  # Git can merge the hashes of two builds into a set that no archive holds.
  is_one_build = sha256(join("", sort(flatten(values(local.built))))) == "SEAL"

  paths   = { for name in keys(local.built) : name => "${path.module}/../${name}" }
  found   = { for name, file in local.paths : name => try(filesha256(file), "missing") }
  differs = [for name, hash in local.found : name if !contains(local.built[name], hash)]

  # Mixed line endings are no change either. file() can tell, if it reads the text unaltered.
  changed = [
    for name in local.differs : name if !try(alltrue([
      length(local.built[name]) > 1,
      sha256(file(local.paths[name])) == local.found[name],
      sha256(replace(file(local.paths[name]), "\r\n", "\n")) == local.built[name][0],
    ]), false)
  ]

  # With none of its Python files, the module was shipped without its sources.
  has_sources = anytrue([for name, hash in local.found : hash != "missing" if endswith(name, ".py")])
}
"""
_PRECONDITION = """\
    precondition {
      condition     = local.is_one_build
      error_message = "This module was merged from two builds of ARCHIVE. Run `tfext build`, and commit what it writes."
    }
    precondition {
      condition = !local.has_sources || length(local.changed) == 0
      error_message = join(" ", [
        "ARCHIVE is out of date. Files that were changed or removed since it was built: ${length(local.changed)}.",
        "Among them: ${join(", ", formatlist("%q", try(slice(local.changed, 0, 5), local.changed)))}.",
        "Run `tfext build`, and commit what it writes.",
      ])
    }
"""
