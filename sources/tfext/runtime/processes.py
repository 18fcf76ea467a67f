"""Ending a process together with everything that it started."""

import contextlib
import os
import signal
import sys


def kill_tree(pid: int, *, search: bool = True) -> None:
    """`pid` leads a process group. `search` also finds descendants that have left the group."""
    if sys.platform == "win32":
        import subprocess

        subprocess.run(["taskkill", "/T", "/F", "/PID", str(pid)], capture_output=True, check=False)
        return
    for target in [-pid, *([pid, *_descendants(pid)] if search else [])]:
        with contextlib.suppress(OSError):
            os.kill(target, signal.SIGKILL)


def parents() -> dict[int, int]:
    """The parent of every process. Empty where there is no /proc."""
    found = {}
    for name in os.listdir("/proc") if os.path.isdir("/proc") else []:
        if name.isdigit():
            with contextlib.suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as stat:
                found[int(name)] = int(stat.read().rpartition(b")")[2].split()[1])
    return found


def _descendants(pid: int) -> list[int]:
    children: dict[int, list[int]] = {}
    for child, parent in parents().items():
        children.setdefault(parent, []).append(child)
    found = children.pop(pid, [])
    for child in found:
        found.extend(children.pop(child, []))
    return found


class Lifeline:
    """Kills a process tree when this process dies, even by SIGKILL, which no handler would see.

    A forked sentinel waits on a pipe that only this process can write to.
    """

    def __init__(self, pid: int) -> None:
        read_end, self._write_end = os.pipe()
        self._sentinel = os.fork()
        if self._sentinel == 0:
            try:
                os.setsid()
                os.dup2(read_end, 0)
                os.closerange(1, max(1024, self._write_end + 1))  # holds none of Terraform's pipes
                os.read(0, 1)
                kill_tree(pid)
            finally:
                os._exit(0)
        os.close(read_end)

    def release(self) -> None:
        with contextlib.suppress(OSError):
            os.kill(self._sentinel, signal.SIGKILL)
            os.waitpid(self._sentinel, 0)
        os.close(self._write_end)
