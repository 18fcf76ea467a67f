"""Fills a cache entry. Each file appears whole or not at all, so a kill at any moment does no harm."""

import contextlib
import io
import json
import os
import re
import shutil
import time
import zipfile
from collections.abc import Iterator

from . import cache

MYPY = False
if MYPY:
    from tfext.runtime.manifest import Manifest

SHARED = "site-packages/"
SOURCES = "sources/"
_ENTRY_NAME = re.compile(r"[0-9a-f]{24}-[\w.-]+")
_UNUSED_DAYS = 14


class NoLzma(Exception):
    pass


class Damaged(Exception):
    pass


def unpack(archive: str, manifest: "Manifest", target: tuple[str, str], entry: str) -> None:
    _clear_old(os.path.dirname(entry))
    with open(os.path.join(entry, ".tfext-lock"), "wb") as turn:
        cache.lock(turn.fileno(), exclusive=True)  # only saves work: going on without it is safe
        if cache.is_whole(entry):
            return
        # With room for bytecode too: older Pythons leave a broken .pyc behind on a full disk.
        needed, disk = 2 * manifest["platforms"][target[0]]["unpacked_size"], shutil.disk_usage(entry)
        if disk.total and disk.free < needed:
            raise cache.Unusable(f"under {needed // 10**6 + 1} MB free")
        index, folders = [], set()
        for name, data, executable in _contents(archive, manifest, target):
            if name.startswith(SOURCES):
                name = cache.DEPTH + name
            # As bytes, because an old C locale cannot encode every name.
            path = os.fsencode(entry) + b"/" + name.encode()
            if (folder := os.path.dirname(path)) not in folders:
                os.makedirs(folder, exist_ok=True)
                folders.add(folder)
            _write(path, data, executable)
            if not name.endswith(".pyc"):  # Python may replace these, and does without them
                index.append(b"%d %s\n" % (len(data), name.encode()))
        _write(os.fsencode(os.path.join(entry, cache.INDEX)), b"".join(index) + b"end", False)


def _contents(
    archive: str, manifest: "Manifest", target: tuple[str, str]
) -> Iterator[tuple[str, bytes, bool]]:
    platform, python = target
    try:
        with zipfile.ZipFile(archive) as zipped:
            if json.loads(zipped.read("tfext-manifest.json"))["id"] != manifest["id"]:
                raise Damaged("it was replaced while starting")
            own = json.loads(zipped.read(f"targets/{platform}.json"))[python]
            pack = _read_pack(
                zipped, platform, manifest, max((start + size for _, start, size, _ in own), default=0)
            )
            for name, start, size, executable in own:
                yield name, pack[start : start + size], executable
            if (compiled := f"bytecode/{python}.bin") in zipped.NameToInfo:
                stream = io.BytesIO(zipped.read(compiled))
                while line := stream.readline():
                    size, _, path = line[:-1].partition(b" ")
                    yield path.decode(), stream.read(int(size)), False
            for member in zipped.infolist():
                if member.filename.startswith((SHARED, SOURCES)):
                    yield member.filename, zipped.read(member), bool(member.external_attr >> 16 & 0o100)
    except (NoLzma, Damaged, MemoryError):
        raise
    except Exception as error:  # zipfile, zlib and lzma each have their own
        raise Damaged(error) from None


def _read_pack(zipped: zipfile.ZipFile, platform: str, manifest: "Manifest", length: int) -> bytes:
    if not manifest["platforms"][platform]["xz"]:
        return zipped.read(f"targets/{platform}.bin")
    try:
        import lzma
    except ImportError:
        raise NoLzma from None
    return lzma.LZMADecompressor().decompress(zipped.read(f"targets/{platform}.xz"), length)


def _write(path: bytes, data: bytes, executable: bool) -> None:
    with contextlib.suppress(FileNotFoundError):
        if os.stat(path).st_size == len(data) and not path.endswith(cache.INDEX.encode()):
            return  # a new timestamp would outdate the bytecode of a running process
    partial = b"%s.%s.partial" % (path, os.urandom(4).hex().encode())
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
    with open(os.open(partial, flags, 0o700 if executable else 0o600), "wb") as file:
        file.write(data)
    os.replace(partial, path)


def _clear_old(root: str) -> None:
    for name in os.listdir(root):
        entry = os.path.join(root, name)
        with contextlib.suppress(OSError):
            if _ENTRY_NAME.fullmatch(name) and time.time() - os.lstat(entry).st_mtime > _UNUSED_DAYS * 86400:
                _clear(entry)


def _clear(entry: str) -> None:
    descriptor = None if os.name == "nt" else os.open(entry, os.O_RDONLY)
    try:
        if descriptor is None or cache.lock(descriptor, exclusive=True, seconds=0):
            os.rename(entry, f"{entry}.{os.getpid()}.old")  # so that nobody starts on half of it
            shutil.rmtree(f"{entry}.{os.getpid()}.old", ignore_errors=True)
    finally:
        if descriptor is not None:
            os.close(descriptor)
