"""tfext guard"""

import os
import sys
from pathlib import Path

import click

from tfext.errors import TfextError
from tfext_cli.options import WRAPPER


@click.command("guard", context_settings=WRAPPER)
@click.option(
    "--on-disconnect",
    type=click.Choice(["interrupt", "continue"]),
    help="On a signal, hang-up or closed pipe: stop gracefully (the default), or run to the end.",
)
@click.option(
    "--force-after",
    type=click.FloatRange(0),
    metavar="SECONDS",
    help="Abort if it has not stopped this long after the interrupt.",
)
@click.option("--wait", is_flag=True, help="Wait for another guard in this folder, instead of refusing.")
@click.option("--attach", is_flag=True, help="Follow this folder's last run, and report how it ended.")
@click.option("--stop", is_flag=True, help="Interrupt this folder's run once, and follow it.")
@click.option("--restore", is_flag=True, help="Put back the last state that parsed, or the SNAPSHOT named.")
@click.argument("program", nargs=-1, metavar="[-- COMMAND... | SNAPSHOT]")
def command(
    on_disconnect: str | None,
    force_after: float | None,
    wait: bool,
    attach: bool,
    stop: bool,
    restore: bool,
    program: tuple[str, ...],
) -> None:
    """Keep a Terraform run safe from hang-ups and signals.

    The command runs in a session of its own, gets one interrupt at most, and its exit status is passed on.
    """
    if attach + stop + restore + bool(program and not restore) != 1 or (restore and len(program) > 1):
        raise click.UsageError("Give one of -- COMMAND..., --attach, --stop and --restore [SNAPSHOT].")
    if (attach or stop or restore) and (on_disconnect or force_after is not None or wait):
        raise click.UsageError("--on-disconnect, --force-after and --wait are for starting a command.")
    if os.name != "posix":
        raise TfextError("tfext guard needs Linux or macOS. On Windows, use WSL.")
    from tfext_cli.guarding import actions

    if restore:
        sys.exit(actions.restore(Path(program[0]) if program else None))
    if attach or stop:
        sys.exit(actions.attach(stop))
    sys.exit(actions.guard(program, on_disconnect != "continue", force_after, wait))
