"""What changed between two archives, as text. Neither is run."""

import difflib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from tfext.catalog import parts_settings
from tfext.errors import join_names
from tfext.protocol.shapes import Field, Shape
from tfext.runtime.manifest import Manifest, SourceEntry
from tfext_build.archive import zipapp
from tfext_build.files import File, Tree
from tfext_build.launcher import MANIFEST
from tfext_build.launcher.find_python import covered_platforms, covered_pythons
from tfext_cli import terminal

_LARGEST_SHOWN = 200_000  # bytes; comparing lines takes quadratic time at worst

Facts = Mapping[str, str]  # a thing's name, and what is true of it


class _Archive(NamedTuple):
    manifest: Manifest
    contents: Tree


def describe_changes(old_path: Path, new_path: Path) -> str:
    old, new = (_Archive(zipapp.read_manifest(p), zipapp.read_contents(p)) for p in (old_path, new_path))
    sections = {
        heading: list(_compare(facts(old.manifest), facts(new.manifest)))
        for heading, facts in (
            ("Sources", _sources),
            ("Fields", _fields),
            ("Permissions", _permissions),
            ("Packages", _packages),
            ("Targets", _targets),
            ("Build", _build),
        )
    }
    sections["Packages"] += _replaced_wheels(old.manifest, new.manifest)
    sections["Source files"] = list(_source_file_changes(old, new))
    sections["Other files"] = _other_file_changes(old.contents, new.contents)
    shown = ["\n  ".join([heading, *lines]) for heading, lines in sections.items() if lines]
    if shown:
        return "\n\n".join(shown)
    if old.contents != new.contents:
        return "The archives differ only in details of the manifest. `tfext inspect --json` shows them."
    if old_path.read_bytes() != new_path.read_bytes():
        return "The archives hold the same files, but their compression or the text before the files differs."
    return "The archives are the same."


def _compare(old: Facts, new: Facts) -> Iterator[str]:
    for name in sorted(old.keys() | new.keys()):
        if name in old and name in new:
            line = f"~ {name}: {old[name]} -> {new[name]}" if old[name] != new[name] else ""
        else:
            sign, fact = ("-", old[name]) if name in old else ("+", new[name])
            line = f"{sign} {name}: {fact}" if fact else f"{sign} {name}"
        if line:
            yield line.replace("\n", "\\n")


def _sources(manifest: Manifest) -> Facts:
    def kind(source: SourceEntry) -> str:
        origin = Path(source["file"]).name if source["file"] else "built in"
        if (folder := source.get("folder")) and folder["origin"] not in (None, "", "."):
            origin += f" in {folder['origin']}"  # what it reads beside itself depends on that
        return origin + (f", keyed by {source['key']}" if source["key"] else "")

    return {source["name"]: kind(source) for source in manifest["sources"]}


def _fields(manifest: Manifest) -> Facts:
    facts: dict[str, str] = {}
    for source in manifest["sources"]:
        facts |= _flattened(f"{source['name']} query.", source["query"], is_query=True)
        returned = f"{source['name']} {'record' if source['key'] else 'result'}"
        facts[returned] = _type(source["returns"])
        facts |= _flattened(f"{returned}.", _inner_fields(source["returns"]), is_query=False)
    return facts


def _flattened(prefix: str, fields: list[Field], is_query: bool) -> dict[str, str]:
    facts = {}
    for field in fields:
        name, fact = prefix + field["name"], _type(field["shape"])
        if is_query and field["required"]:
            fact += ", required"
        elif is_query and field["default"]:
            fact += f", default {field['default']}"
        facts[name] = fact
        facts |= _flattened(f"{name}.", _inner_fields(field["shape"]), is_query)
    return facts


def _inner_fields(shape: Shape) -> list[Field]:
    return _inner_fields(shape["of"]) if "of" in shape else shape.get("fields", [])


def _type(shape: Shape) -> str:
    if "of" in shape:
        return f"{shape['kind']}({_type(shape['of'])})"
    return " | ".join(shape.get("choices", [])) or ("whole number" if shape.get("whole") else shape["kind"])


def _permissions(manifest: Manifest) -> Facts:
    return {f"{s['name']} needs {name}": "" for s in manifest["sources"] for name in s["permissions"]}


def _packages(manifest: Manifest) -> Facts:
    versions = defaultdict(list)  # Pythons may differ in the version that they get
    for package in manifest["packages"]:
        versions[package["name"]].append(f"{package['version']} ({package['license']})")
    return {name: ", ".join(found) for name, found in versions.items()}


def _replaced_wheels(old: Manifest, new: Manifest) -> Iterator[str]:
    """Wheels with the same name and another hash, which no version number gives away."""
    before, after = (
        {w["file"]: f"sha256 {w['sha256']}" for package in m["packages"] for w in package.get("wheels", [])}
        for m in (old, new)
    )
    in_both = before.keys() & after.keys()
    return _compare({file: before[file] for file in in_both}, {file: after[file] for file in in_both})


def _targets(manifest: Manifest) -> Facts:
    carried = manifest.get("runtimes", {})
    return {
        "platforms": covered_platforms(manifest),
        "Python": covered_pythons(manifest),
        **{f"own Python for {name}": f"sha256 {runtime['sha256']}" for name, runtime in carried.items()},
    }


def _build(manifest: Manifest) -> Facts:
    facts = {"tfext": manifest["tfext"]}
    for setting in parts_settings():
        if kept := manifest.get(setting.attribute):
            facts[setting.title] = ", ".join(kept) if isinstance(kept, list) else str(kept)
    return facts


def _source_file_changes(old: _Archive, new: _Archive) -> Iterator[str]:
    before, after = _source_files(old), _source_files(new)
    for name in sorted(before.keys() | after.keys()):
        if (first := before.get(name)) == (second := after.get(name)):
            continue
        yield f"{'+' if first is None else '-' if second is None else '~'} {name}"
        if second is not None:
            yield from (f"    {line}" for line in _changed_lines(first or File(b""), second))


def _source_files(archive: _Archive) -> Tree:
    """The user's files. Folders are numbered by their order in the build, so they are named for their source."""
    mains = dict(s["file"].split("/", 2)[1:] for s in archive.manifest["sources"] if s["file"])
    files: Tree = {}
    for path, file in archive.contents.items():
        if path.startswith("sources/"):
            number, _, name = path.removeprefix("sources/").partition("/")
            main = mains.get(number, name)
            label = name if name == main else f"{name}, with {main}"
            files[f"{label}, in {path}" if label in files else label] = file
    return files


def _changed_lines(old: File, new: File) -> Iterable[str]:
    summary = [f"not shown: {len(old.data):,} -> {len(new.data):,} bytes"]
    if max(len(old.data), len(new.data)) > _LARGEST_SHOWN or b"\0" in old.data + new.data:
        return summary
    before, after = (
        [line.decode(errors="backslashreplace").replace("\t", "\\t") for line in file.data.splitlines()]
        for file in (old, new)
    )
    lines = list(difflib.unified_diff(before, after, lineterm=""))[2:]
    return lines or ["the same text" if old.data == new.data else "only line endings differ"]


def _other_file_changes(old: Tree, new: Tree) -> list[str]:
    """Every other file that differs, by folder, so that no change of code passes unmentioned."""
    by_folder = defaultdict(list)
    for path in sorted(old.keys() | new.keys()):
        if old.get(path) != new.get(path) and path != MANIFEST and not path.startswith("sources/"):
            match = re.match(r"(site-packages/)?[^/]+/", path)
            folder = match[0] if match else "./"
            by_folder[folder].append(path.removeprefix(folder))
    return [
        f"~ {folder}: {terminal.count(len(names), 'file')} ({join_names(names, 3)})"
        for folder, names in by_folder.items()
    ]
