"""The zipapp's bytes, from its contents and back. Contents are never compressed."""

import contextlib
import gzip
import io
import json
import lzma
import tempfile
import zipfile
import zlib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from pathlib import Path

from tfext.runtime.manifest import Manifest
from tfext_build import launcher
from tfext_build.errors import BuildError
from tfext_build.files import (
    File,
    Tree,
    build_cache,
    cached_bytes,
    own_code,
    sha256,
    write_atomically,
)
from tfext_build.standalone import header

FORMAT = 2  # adds later_pythons, and lets a standalone archive cover more than its runtimes
SHEBANG = "/usr/bin/env python3"
_EPOCH = (1980, 1, 1, 0, 0, 0)
_LAUNCHER = "_tfext_launcher"


def skeleton() -> Tree:
    """shiv's zipapp around nothing, with our launcher as its main."""
    from shiv.bootstrap.environment import Environment
    from shiv.builder import create_archive

    environment = Environment("1980-01-01 00:00:00", metadata.version("shiv"), reproducible=True)
    with tempfile.TemporaryDirectory() as scratch:
        create_archive([], Path(scratch, "empty.pyz"), SHEBANG, f"{_LAUNCHER}:main", environment)
        with zipfile.ZipFile(Path(scratch, "empty.pyz")) as zipped:
            tree = {name.replace("\\", "/"): File(zipped.read(name)) for name in zipped.namelist()}
    licence = next(file for file in metadata.files("shiv") or [] if file.name == "LICENSE")
    tree["licenses/shiv/LICENSE"] = File(licence.read_binary())
    return tree | {
        f"{_LAUNCHER}/{path.name}": own_code(path) for path in Path(launcher.__file__).parent.glob("*.py")
    }


def encode_or_reuse(contents: Tree, manifest: Manifest, previous: Path) -> bytes:
    """The previous file will do if this machine made those very bytes from the same contents."""
    # The manifest's id stands for the rest of the contents.
    encoders = (Path(__file__), Path(header.__file__))
    question = sha256(contents[launcher.MANIFEST].data + b"".join(own_code(path).data for path in encoders))
    record = build_cache() / "encoded" / question
    with contextlib.suppress(OSError):
        if record.read_text() == sha256(data := previous.read_bytes()):
            return data
    data = _encode(contents, manifest)
    write_atomically(record, sha256(data).encode())
    return data


def _encode(contents: Tree, manifest: Manifest) -> bytes:
    """Sorted, with fixed times and modes, so that equal contents give equal bytes."""
    packs = [path for path in contents if _is_pack(path)]
    with ThreadPoolExecutor() as pool:
        compressed = dict(
            zip(packs, pool.map(lambda path: _compress(path, contents[path].data), packs), strict=True)
        )
    buffer = io.BytesIO()
    script = contents.get(header.TEMPLATE)
    buffer.write(header.render(script.data, manifest, None) if script else f"#!{SHEBANG}\n".encode())
    with zipfile.ZipFile(buffer, "w") as zipped:
        for path, file in sorted(contents.items()):
            member = zipfile.ZipInfo(path, _EPOCH)
            member.create_system = 3
            member.external_attr = (0o100755 if file.executable else 0o100644) << 16
            method = zipfile.ZIP_STORED if path.endswith((".xz", ".gz")) else zipfile.ZIP_DEFLATED
            zipped.writestr(member, compressed.get(path, file.data), method, compresslevel=9)
    if script:
        buffer.seek(0)
        buffer.write(header.render(script.data, manifest, buffer.getvalue()))
    return buffer.getvalue()


def _is_pack(path: str) -> bool:
    """Compressed by itself, and stored in the zip as it is."""
    return path.startswith(("targets/", "runtimes/")) and path.endswith((".xz", ".gz"))


def _compress(path: str, data: bytes) -> bytes:
    if path.endswith(".gz"):  # a shell script unpacks it, and slim images have no xz
        return cached_bytes(f"gz/{sha256(data)}", lambda: _gzip(data))
    return cached_bytes(f"xz/{sha256(data)}", lambda: lzma.compress(data, preset=6))


def _gzip(data: bytes) -> bytes:
    buffer = io.BytesIO()
    with gzip.GzipFile(fileobj=buffer, mode="wb", mtime=0) as file:  # gzip.compress() names the system
        file.write(data)
    return buffer.getvalue()


def read_contents(path: Path) -> Tree:
    try:
        with zipfile.ZipFile(path) as zipped:
            return {
                member.filename: File(
                    (gzip if member.filename.endswith(".gz") else lzma).decompress(zipped.read(member))
                    if _is_pack(member.filename)
                    else zipped.read(member),
                    bool(member.external_attr >> 16 & 0o100),
                )
                for member in zipped.infolist()
            }
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, gzip.BadGzipFile, ValueError, EOFError) as error:
        raise BuildError(f"{path} is damaged ({error}). Build it again.") from None


def is_archive(argument: str) -> bool:
    """As opposed to a source file or a built-in's name."""
    return argument.endswith(".pyz") or (not argument.endswith(".py") and zipfile.is_zipfile(argument))


def read_manifest(path: Path) -> Manifest:
    if not path.is_file():
        raise BuildError(f"There is no file {path}. Make it with `tfext build`.")
    try:
        with zipfile.ZipFile(path) as zipped:
            manifest: Manifest = json.loads(zipped.read(launcher.MANIFEST))
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, OSError):
        with path.open("rb") as file:
            is_pointer = file.read(23) == b"version https://git-lfs"
        fix = "It is a Git LFS pointer: run `git lfs pull`." if is_pointer else "Make it with `tfext build`."
        raise BuildError(f"{path} is not a tfext archive, or it is damaged. {fix}") from None
    if manifest["format"] > FORMAT:
        raise BuildError(f"{path} was built by a newer tfext ({manifest['tfext']}). Upgrade tfext.")
    return manifest


def stored_sizes(path: Path) -> dict[str, int]:
    """The compressed size of each package and platform, largest first."""
    sizes: Counter[str] = Counter()
    with zipfile.ZipFile(path) as zipped:
        for member in zipped.infolist():
            top, _, rest = member.filename.partition("/")
            name = rest.partition("/")[0]
            if top == "targets":
                part = (
                    f"only for {name.rpartition('.')[0]}"
                    if not name.startswith("any.")
                    else "only for some Pythons"
                )
            elif top == "bytecode":
                part = f"bytecode for {name.removesuffix('.bin')}"
            elif top == "runtimes" and name.endswith(".tar.gz"):
                part = f"Python for {name.removesuffix('.tar.gz')}"
            elif top == "site-packages" and not name.endswith(".dist-info"):
                part = name.removesuffix(".py")
            else:
                part = top if top in ("sources", "licenses") else "launcher and metadata"
            sizes[part] += member.compress_size
    return dict(sizes.most_common())
