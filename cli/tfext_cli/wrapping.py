"""Runs a command so that it gets each signal exactly once. A second interrupt makes Terraform abort."""

import os
import queue
import shutil
import signal
import subprocess
import threading
from collections.abc import Mapping, Sequence

from tfext.errors import TfextError, quote

_DELIVERY_SECONDS = 0.25


def require_program(name: str) -> None:
    if not shutil.which(name):
        raise TfextError(f"Cannot run {quote(name)}: it is not on PATH, or not executable.")


def shell_status(returncode: int) -> int:
    return 128 - returncode if returncode < 0 else returncode


def run_to_its_end(program: Sequence[str], environment: Mapping[str, str]) -> int:
    """Ctrl-C goes to the whole process group, and `kill` to this process alone. Only the second is passed on.

    Nothing in a signal says which it was. So an idle witness waits in the group: if it dies too, all got it.
    """
    events: queue.SimpleQueue[int | None] = queue.SimpleQueue()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup, which the command should inherit
            signal.signal(number, lambda received, _: events.put(received))
    witness = _witness()
    child = subprocess.Popen(program, env=environment, close_fds=False)

    def await_exit() -> None:
        child.wait()
        events.put(None)

    threading.Thread(target=await_exit, daemon=True).start()
    while (received := _next(events)) is not None:
        try:
            witness.wait(_DELIVERY_SECONDS)
        except subprocess.TimeoutExpired:
            child.send_signal(received)
        else:
            witness.communicate()
            witness = _witness()
            if _has_left_the_group(child.pid):
                child.send_signal(received)
    witness.communicate()
    return shell_status(child.returncode)


def _next(events: "queue.SimpleQueue[int | None]") -> int | None:
    while True:
        try:
            return events.get(timeout=0.2)  # a signal that another thread caught does not wake this one
        except queue.Empty:
            continue


def _witness() -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        ["/bin/sh", "-c", "ulimit -c 0; exec cat"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL
    )


def _has_left_the_group(pid: int) -> bool:
    try:
        return os.getpgid(pid) != os.getpgrp()
    except ProcessLookupError:
        return False
