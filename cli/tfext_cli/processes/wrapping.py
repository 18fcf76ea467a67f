"""Runs a command so that it gets each signal exactly once. A second interrupt makes Terraform abort."""

import os
import queue
import select
import shutil
import signal
import subprocess
from collections.abc import Mapping, Sequence

from tfext.errors import TfextError, quote

GUARDED = "TFEXT_GUARDED"  # then the guard alone interrupts
_DELIVERY_SECONDS = 0.25


def require_program(name: str) -> None:
    if not shutil.which(name):
        raise TfextError(f"Cannot run {quote(name)}: it is not on PATH, or not executable.")


def shell_status(returncode: int) -> int:
    return 128 - returncode if returncode < 0 else returncode


class GroupSignalProbe:
    """An idle process in this group. Nothing in a signal says who else got it, but if this dies too, all did."""

    def __init__(self) -> None:
        idle = ["/bin/sh", "-c", "ulimit -c 0; exec cat"]
        self._process = subprocess.Popen(idle, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)

    def was_signalled(self) -> bool:
        try:
            return self._process.wait(_DELIVERY_SECONDS) < 0
        except subprocess.TimeoutExpired:
            return False

    def dismiss(self) -> None:
        self._process.communicate()


def run_to_its_end(program: Sequence[str], environment: Mapping[str, str]) -> int:
    """Ctrl-C goes to the whole process group, and `kill` to this process alone. Only the second is passed on."""
    events: queue.SimpleQueue[int] = queue.SimpleQueue()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup, which the command should inherit
            signal.signal(number, lambda received, _: events.put(received))
    probe = GroupSignalProbe()
    family, its_end = os.pipe()  # open for as long as anything that the command started lives
    os.set_inheritable(its_end, True)
    child = subprocess.Popen(program, env=environment, close_fds=False)
    os.close(its_end)
    was_signalled = False
    while child.poll() is None:
        if (received := _next(events)) is None:
            continue
        was_signalled = True
        if all_got_it := probe.was_signalled():
            probe.dismiss()
            probe = GroupSignalProbe()
            while _next(events):  # `timeout` signals its child, and then the group
                pass
        if GUARDED not in os.environ and (not all_got_it or _has_left_the_group(child.pid)):
            child.send_signal(received)
    # A script dies at once, and leaves its Terraform stopping. One more signal ends the wait.
    was_signalled |= _next(events) is not None
    while was_signalled and not select.select([family], [], [], 0)[0] and _next(events) is None:
        pass
    probe.dismiss()
    return shell_status(child.returncode)


def _next(events: "queue.SimpleQueue[int]") -> int | None:
    try:
        return events.get(timeout=0.05)
    except queue.Empty:
        return None


def _has_left_the_group(pid: int) -> bool:
    try:
        return os.getpgid(pid) != os.getpgrp()
    except ProcessLookupError:
        return False
