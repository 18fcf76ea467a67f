"""Finds a private folder that holds the archive's files, whole."""

import contextlib
import os
import stat
import sys
import time
from collections.abc import Callable, Iterator

INDEX = ".tfext-index"
# A user's files lie this deep in an entry, so that a look at the folders above them stays inside it and is noticed.
DEPTH = "_/" * 6
_LOCK_SECONDS = 30


class Unusable(Exception):
    """Why a folder cannot be the cache."""


def prepare(name: str, native: bool, unpack: Callable[[str], None]) -> str:
    """The cache entry called `name`. `unpack` adds to a folder whatever it lacks."""
    chosen = os.environ.get("TFEXT_CACHE")
    problems: dict[str, object] = {}
    umask = os.umask(0o077)
    try:
        for root in [chosen] if chosen else _candidates(problems):
            try:
                _claim(root, native, chosen=bool(chosen))
                return _entry(os.path.join(root, name), unpack)
            except (Unusable, OSError) as error:
                problems[root] = getattr(error, "strerror", None) or error
    finally:
        os.umask(umask)
    tried = "".join(f"  {root}: {problem}\n" for root, problem in list(problems.items())[:7])
    raise Unusable(
        f"There is no folder to unpack into.\n{tried}"
        "Set TFEXT_CACHE to the absolute path of a new folder, where this user can write and run files."
    )


def _candidates(problems: dict[str, object]) -> Iterator[str]:
    variable = os.environ.get
    if sys.platform == "win32":
        yield from (os.path.join(base, "tfext") for base in map(variable, ("LOCALAPPDATA", "TEMP")) if base)
        return
    if base := variable("XDG_CACHE_HOME"):
        yield os.path.join(base, "tfext")
    if (home := variable("HOME")) and os.path.isdir(home):
        yield os.path.join(home, ".cache", "tfext")
    for base in dict.fromkeys(
        [variable("TMPDIR"), "/tmp", "/var/tmp", variable("XDG_RUNTIME_DIR"), "/dev/shm"]
    ):
        if base and os.path.isdir(base):
            yield (usual := os.path.join(base, f"tfext-{os.geteuid()}"))
            if isinstance(problems[usual], _Taken):
                # Someone else got the usual name first. Reuse our stand-in for it, or make one.
                for other in sorted(os.listdir(base)) if os.access(base, os.R_OK) else []:
                    if other.startswith(f"tfext-{os.geteuid()}-"):
                        yield os.path.join(base, other)
                yield f"{usual}-{os.urandom(6).hex()}"


class _Taken(Unusable):
    pass


def _claim(root: str, native: bool, chosen: bool) -> None:
    if not os.path.isabs(root):
        raise Unusable("a relative path would lead into the configuration folder")
    if not chosen and _in_configuration(root):
        raise Unusable("inside the configuration folder")
    if sys.platform == "win32":
        os.makedirs(root, exist_ok=True)
        return
    if not chosen:
        _check_parents(root)
    if not os.path.lexists(root):
        os.makedirs(root, 0o700, exist_ok=True)
    _check_private(os.stat(root) if chosen else os.lstat(root))
    if native and os.statvfs(root).f_flag & getattr(os, "ST_NOEXEC", 0):
        raise Unusable("mounted noexec")


def _in_configuration(root: str) -> bool:
    here = os.getcwd()
    return os.path.realpath(root).startswith(os.path.join(here, "")) and any(
        name.endswith((".tf", ".tf.json", ".tofu")) for name in os.listdir(here)
    )


def _check_private(status: os.stat_result) -> None:
    if not stat.S_ISDIR(status.st_mode):
        raise _Taken("not a folder")
    if status.st_uid != os.geteuid():
        raise _Taken("owned by another user")
    if status.st_mode & 0o022:
        raise _Taken("writable by other users")


def _check_parents(root: str) -> None:
    """Whoever can write to a parent can swap the cache for their own."""
    trusted = (os.geteuid(), 0, os.stat("/").st_uid)  # in a user namespace, root has another number
    folder = os.path.realpath(os.path.dirname(root))
    while folder != "/":
        with contextlib.suppress(FileNotFoundError):
            status = os.stat(folder)
            shared = status.st_mode & 0o022 and not status.st_mode & stat.S_ISVTX
            # Kubernetes mounts a pod's own emptyDir volumes as 0777.
            if status.st_uid not in trusted or (shared and not os.path.ismount(folder)):
                raise Unusable(f"another user can write to {folder}")
        folder = os.path.dirname(folder)


def _entry(entry: str, unpack: Callable[[str], None]) -> str:
    hold(entry)
    if not is_whole(entry):
        unpack(entry)
    with contextlib.suppress(OSError):
        os.utime(entry)  # entries are cleared by their last use
    return entry


def hold(entry: str) -> None:
    """A shared lock for as long as this process lives tells cleaners to leave the entry alone."""
    while True:
        if not os.path.lexists(entry):
            os.makedirs(entry, 0o700, exist_ok=True)
        if sys.platform == "win32":
            return
        with contextlib.suppress(FileNotFoundError):  # cleared just now: make it again
            _check_private(os.lstat(entry))
            descriptor = os.open(entry, os.O_RDONLY)
            lock(descriptor, exclusive=False)
            if os.path.samestat(os.fstat(descriptor), os.stat(entry)):
                return


def lock(descriptor: int, exclusive: bool, seconds: float = _LOCK_SECONDS) -> bool:
    """False if the wait ran out, or the file system has no locks. Locks end with their process."""
    if sys.platform == "win32":
        return False
    import fcntl

    give_up = time.monotonic() + seconds
    while True:
        try:
            fcntl.flock(descriptor, (fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH) | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= give_up:
                return False
            time.sleep(0.02)
        except OSError:
            return False
        else:
            return True


def is_whole(entry: str) -> bool:
    """Checked on every start, because temp cleaners remove single files."""
    try:
        with open(os.path.join(entry, INDEX), "rb") as index:
            *lines, end = index.read().split(b"\n")
        prefix = os.fsencode(entry) + b"/"
        for line in lines:
            size, _, path = line.partition(b" ")
            if os.stat(prefix + path).st_size != int(size):
                return False
    except (OSError, ValueError):
        return False
    return end == b"end"
