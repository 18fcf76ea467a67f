"""Says how a run ended, from the facts that its keeper recorded."""

import signal
from collections.abc import Mapping
from typing import Any


def exit_status(facts: Mapping[str, Any]) -> int:
    return int(facts.get("status", 1))


def ended_by_itself(facts: Mapping[str, Any]) -> bool:
    return "status" in facts and not (facts.get("interrupted") or facts.get("signal"))


def describe_end(facts: Mapping[str, Any]) -> str:
    if "status" not in facts:
        return (
            "The guard was killed, so how the command ended is not known. "
            f"It may still run, as process {facts.get('pid', 'unknown')}. If the state is damaged, use tfext guard --restore."
        )
    status, number = facts["status"], facts.get("signal")
    end = (
        f"was killed by {_signal_name(number)} (status {status})"
        if number
        else f"exited with status {status}"
    )
    if facts.get("forced"):
        return f"The command was forced to stop, and {end}."
    if facts.get("interrupted"):
        return f"The command was interrupted once, and {end}."
    if number:
        return f"The command {end}. If the state is damaged, use tfext guard --restore."
    if status == 126 and "pid" not in facts:
        return "The command could not be started (status 126)."
    if status > 128 and "signal" not in facts:  # an earlier tfext recorded only the status
        return f"The command ended with status {status}, which may stand for {_signal_name(status - 128)}."
    return f"The command ran to its end, and {end}."


def _signal_name(number: int) -> str:
    try:
        return signal.Signals(number).name
    except ValueError:
        return f"signal {number}"
