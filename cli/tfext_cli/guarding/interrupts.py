"""Who gets the interrupt. Sent to a whole script, it would kill `tee`, and with it Terraform's stdout."""

import contextlib
import os
import re
import signal
import subprocess
import time

from tfext.runtime.processes import parents

_TERRAFORM = re.compile(r"(terraform|tofu)(-bin|[_-]?v?[\d.]+)?( \(deleted\))?")
_WRAPPER_SECONDS = 0.5  # for a wrapper to end by itself once Terraform has


class Interrupts:
    """Each Terraform in the command's process tree gets one. When none is left, the rest of it gets one."""

    def __init__(self, command: int) -> None:
        self._command = command
        self._sent: set[int] = set()
        self._last_seen = -_WRAPPER_SECONDS

    def send(self) -> None:
        """Call it until the command has ended: a script may go on to start another Terraform."""
        if terraforms := self._terraforms():
            self._last_seen = time.monotonic()
        elif time.monotonic() - self._last_seen < _WRAPPER_SECONDS:
            return
        for target in set(terraforms or [-self._command]) - self._sent:
            self._sent.add(target)
            with contextlib.suppress(OSError):
                os.kill(target, signal.SIGINT)

    def count_as_sent(self) -> None:
        self._sent.update([-self._command, *self._terraforms()])

    def allow_another(self) -> None:
        self._sent.clear()

    def _terraforms(self) -> list[int]:
        processes = _processes()
        children: dict[int, list[int]] = {}
        for pid, (parent, _) in processes.items():
            children.setdefault(parent, []).append(pid)

        def is_terraform(pid: int) -> bool:
            return pid in processes and bool(_TERRAFORM.fullmatch(os.path.basename(processes[pid][1])))

        def search(pid: int) -> list[int]:
            below = children.get(pid, [])
            if is_terraform(pid):
                # A version manager's shim has the same name as the program that it starts.
                return [found for child in filter(is_terraform, below) for found in search(child)] or [pid]
            return [found for child in below for found in search(child)]

        return search(self._command)


def _processes() -> dict[int, tuple[int, str]]:
    """The parent and the program of each."""
    found = {}
    if os.path.isdir("/proc/self"):
        for pid, parent in parents().items():
            with contextlib.suppress(OSError):
                found[pid] = parent, os.readlink(f"/proc/{pid}/exe")
        return found
    with contextlib.suppress(OSError):
        listed = subprocess.run(["ps", "-Ao", "pid=,ppid=,comm="], capture_output=True, check=False).stdout
        for row in re.findall(r"(\d+) +(\d+) +(.*)", os.fsdecode(listed)):
            found[int(row[0])] = int(row[1]), row[2]
    return found
