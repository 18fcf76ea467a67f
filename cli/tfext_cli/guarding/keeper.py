"""The process that owns the command. It has no terminal, no parent and none of the caller's pipes."""

import contextlib
import math
import os
import select
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import IO

from tfext.processes import kill_tree
from tfext_cli.guarding.folder import Run, open_private
from tfext_cli.guarding.interrupts import Interrupts
from tfext_cli.wrapping import GUARDED, Witness, shell_status

_TICK_SECONDS = 0.1
_KILL_SECONDS = 5  # after the second interrupt


@dataclass(frozen=True)
class Plan:
    program: Sequence[str]
    run: Run
    stops_on_disturbance: bool
    force_after: float | None
    snapshot: Callable[[], None]


def start_keeper(plan: Plan, locks: Sequence[IO[bytes]]) -> int:
    """Returns a descriptor. Closing it, or dying, tells the keeper of a disturbance. It takes over the locks."""
    line, foreground_end = os.pipe()
    if (child := os.fork()) == 0:
        try:
            os.setsid()
            if os.fork() == 0:  # a grandchild, so that killing the caller's process tree does not find it
                _close_all_but({line, *(lock.fileno() for lock in locks)})
                _keep(plan, line)
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    os.close(line)
    for lock in locks:
        lock.close()
    return foreground_end


def _close_all_but(kept: set[int]) -> None:
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(null, descriptor)
    for descriptor in set(map(int, os.listdir("/dev/fd"))) - kept - {0, 1, 2}:
        with contextlib.suppress(OSError):
            os.close(descriptor)


def _keep(plan: Plan, line: int) -> None:
    signalled: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: signalled.append(received))
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    witness = Witness()
    with open_private(plan.run.log) as log:
        try:
            command = subprocess.Popen(
                plan.program,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env={**os.environ, "TF_INPUT": "0", GUARDED: "1"},
                start_new_session=True,
            )
        except OSError as error:
            log.write(f"Cannot start the command: {error.strerror}.\n".encode())
            plan.run.note(status=126)
            return
    _regardless(lambda: plan.run.note(pid=command.pid))

    def wait_until(condition: Callable[[], object]) -> bool:
        """False if the command ended first."""
        while not condition():
            _regardless(plan.snapshot)
            with contextlib.suppress(subprocess.TimeoutExpired):
                command.wait(_TICK_SECONDS)
                return False
        return command.poll() is None

    def is_disturbed() -> bool:
        return bool(signalled or select.select([line], [], [], 0)[0])

    if wait_until(lambda: plan.run.stop_request.exists() or (plan.stops_on_disturbance and is_disturbed())):
        interrupts = Interrupts(command.pid)
        # A shutdown signals every process. Then the command has had its interrupt, and a second would abort it.
        if witness.was_signalled():
            interrupts.count_as_sent()
        _regardless(lambda: plan.run.note(interrupted=True))

        def outlasts(seconds: float) -> bool:
            then = time.monotonic() + seconds

            def interrupt_and_look() -> bool:
                interrupts.send()
                return time.monotonic() >= then

            return wait_until(interrupt_and_look)

        if outlasts(math.inf if plan.force_after is None else plan.force_after):
            _regardless(lambda: plan.run.note(forced=True))
            interrupts.allow_another()
            if outlasts(_KILL_SECONDS):
                kill_tree(command.pid)
    command.wait()
    _regardless(plan.snapshot)
    plan.run.note(status=shell_status(command.returncode))


def _regardless(chore: Callable[[], None]) -> None:
    """A full disk must not leave the command without its keeper."""
    with contextlib.suppress(OSError):
        chore()
