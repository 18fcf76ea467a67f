"""tfext tunnel"""

import contextlib
import os
import re
import signal
import sys

import click

from tfext_cli import terminal
from tfext_cli.options import WRAPPER


@click.command("tunnel", context_settings=WRAPPER)
@click.option(
    "--via", required=True, metavar="USER@HOST[:PORT]", help="The bastion, or its name in the ssh config."
)
@click.option("--to", required=True, metavar="HOST:PORT", help="The target, as the bastion sees it.")
@click.option(
    "--local-port",
    type=click.IntRange(1, 65535),
    metavar="N",
    help="The port on 127.0.0.1. Default: a free one.",
)
@click.option("--terraform-var", metavar="NAME", help="Also pass the port in this Terraform variable.")
@click.option("--ssh-config", metavar="FILE", help="An ssh config to use instead of the user's.")
@click.option(
    "--wait",
    type=click.FloatRange(0, 86400),
    default=30,
    metavar="SECONDS",
    help="How long the target may take to answer. Default: 30.",
)
@click.argument("program", nargs=-1, required=True, metavar="-- COMMAND...")
def command(
    via: str,
    to: str,
    local_port: int | None,
    terraform_var: str | None,
    ssh_config: str | None,
    wait: float,
    program: tuple[str, ...],
) -> None:
    """Hold an SSH forward open while a command runs.

    The command finds the port in TFEXT_TUNNEL_PORT, and its exit status is passed on.
    """
    from tfext.ssh.connection import parse_endpoint
    from tfext.ssh.forward import Forward
    from tfext_cli.processes.wrapping import require_program, run_to_its_end

    ends = []
    for flag, text in (("--via", via), ("--to", to)):
        try:
            ends.append(parse_endpoint(text, is_bastion=flag == "--via"))
        except ValueError as error:
            raise click.BadParameter(f"{error}.", param_hint=flag) from None
    if terraform_var is not None and not re.fullmatch(r"[^\W\d][\w-]*", terraform_var):
        raise click.BadParameter(
            "expected a variable's name, like tunnel_port.", param_hint="--terraform-var"
        )
    require_program(program[0])
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.closing(Forward(ends[0], ends[1], ssh_config, _report)) as forward:
        port = str(forward.open(local_port or 0, wait))
        _report(f"127.0.0.1:{port} leads to {ends[1]} through {ends[0]}.")
        variables = {
            "TFEXT_TUNNEL_PORT": port,
            **({f"TF_VAR_{terraform_var}": port} if terraform_var else {}),
        }
        status = run_to_its_end(program, {**os.environ, **variables})
    sys.exit(status)


def _report(message: str) -> None:
    with contextlib.suppress(OSError):  # the terminal may be gone, and the command still needs the tunnel
        terminal.say(f"tfext tunnel: {message}", err=True)
