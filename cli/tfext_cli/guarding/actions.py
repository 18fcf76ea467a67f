"""What each form of tfext guard does. Each returns the exit status."""

import contextlib
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from tfext.errors import TfextError
from tfext_cli.guarding.folder import GuardFolder, Run
from tfext_cli.guarding.following import follow, outcome, tell
from tfext_cli.guarding.invocation import read_invocation, refuse_prompts
from tfext_cli.guarding.keeper import Plan, start_keeper
from tfext_cli.guarding.snapshots import Snapshots, state_files
from tfext_cli.wrapping import require_program

_BUSY = "Another guard is running in this folder. Follow it with tfext guard --attach"


def guard(program: Sequence[str], stops_on_disturbance: bool, force_after: float | None, wait: bool) -> int:
    invocation = read_invocation(program)
    require_program(program[0])
    refuse_prompts(invocation)
    if not invocation.folder.is_dir():
        raise TfextError(f"There is no folder {invocation.folder}. Check -chdir.")
    _fill_closed_streams()
    folder = GuardFolder(invocation.folder)
    folder.create()
    if not (lock := folder.lock()) and wait:
        tell("Waiting for the guard that is running in this folder.")
        lock = folder.lock(wait=True)
    if not lock:
        raise TfextError(f"{_BUSY}, or add --wait.")
    snapshots = Snapshots(folder)
    states = state_files(invocation)
    if damaged := snapshots.damaged(states):
        raise TfextError(
            f"{invocation.folder / damaged[0]} is empty or damaged, and the guard has a snapshot of it.\n"
            "Put that back with tfext guard --restore, in that folder. To start anew, move the file away."
        )
    snapshots.take(states)
    run, heartbeat = folder.new_run()
    plan = Plan(
        program, run, stops_on_disturbance, force_after, lambda: snapshots.take(state_files(invocation))
    )
    lines = [start_keeper(plan, [lock, heartbeat])]

    def disturbed(*_: object) -> None:
        if not stops_on_disturbance:
            tell("The command runs on to its end. tfext guard --stop interrupts it.")
        elif lines:
            os.close(lines.pop())
            tell("Interrupting the command once. It will stop gracefully.")
        else:
            tell(
                "The command is already stopping. A second interrupt could lose resources, so none was sent."
            )

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGQUIT, signal.SIGHUP):
        if not (number == signal.SIGHUP and signal.getsignal(number) == signal.SIG_IGN):  # as under nohup
            signal.signal(number, disturbed)
    follow(run, disturbed)
    status, how = outcome(run)
    facts = run.read()
    if facts.get("interrupted") or "status" not in facts:
        tell(how)
    return status


def _fill_closed_streams() -> None:
    """Or the lock would get descriptor 0, 1 or 2, which the keeper replaces."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(descriptor)


def attach(stop: bool) -> int:
    """Only watches: leaving does nothing to the run."""
    run = _last_run()
    if stop and run.is_running():
        run.stop_request.touch(0o600)
    with contextlib.suppress(KeyboardInterrupt):
        follow(run, lambda: sys.exit(1))
        status, how = outcome(run)
        tell(how)
        return status
    tell("Detached. The command goes on.")
    return 128 + signal.SIGINT


def _last_run() -> Run:
    if not (runs := GuardFolder(Path()).runs()):
        raise TfextError("No guard has run here. Go to the folder of the guarded configuration.")
    return runs[-1]


def restore(named: Path | None) -> int:
    folder = GuardFolder(Path())
    snapshots = Snapshots(folder)
    if (runs := folder.runs()) and runs[-1].is_running():
        raise TfextError(f"{_BUSY}.")
    snapshot = snapshots.choose(named)
    if not (lock := folder.lock()):
        raise TfextError(f"{_BUSY}.")
    with lock:
        state, kept = snapshots.restore(snapshot)
    tell(
        f"Restored {state} from {os.path.relpath(snapshot)}." + (f" The old file is {kept}." if kept else "")
    )
    tell("Run a plan, and import whatever was created after that snapshot.")
    return 0
