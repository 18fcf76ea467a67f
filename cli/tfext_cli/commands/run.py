"""tfext run"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, BinaryIO

import click

from tfext.protocol import wire
from tfext_cli import results, terminal
from tfext_cli.options import complete_source, dependency_options, query_options, read_query


@click.command("run")
@click.argument("source", shell_complete=complete_source)
@click.argument("arguments", nargs=-1, metavar="[NAME | -- ARGUMENT...]")
@query_options
@click.option("--debug", is_flag=True, help="Show tracebacks and each API call.")
@click.option("--pdb", is_flag=True, help="Stop at breakpoint() and on errors, with no deadline.")
@dependency_options
def command(
    source: str,
    arguments: tuple[str, ...],
    pairs: tuple[str, ...],
    query_file: BinaryIO | None,
    debug: bool,
    pdb: bool,
    **dependencies: Any,
) -> None:
    """Run a source or an archive as Terraform would.

    Shows a table on a terminal, and the exact JSON when piped. NAME picks one of several sources in a file or
    an archive. A plain script gets the arguments.
    """
    query = wire.encode(read_query(pairs, query_file))
    program = _program(source, list(arguments), pdb, dependencies)
    environment = {**os.environ, "TFEXT_SHOW_OUTPUT": "1", **({"TFEXT_DEBUG": "1"} if debug else {})}
    started = time.monotonic()
    if pdb:  # the terminal is the debugger's, so the query and the result go through a file
        with tempfile.TemporaryDirectory() as scratch:
            (exchange := Path(scratch, "exchange")).write_bytes(query)
            status = _leaving_interrupts_to([*program, str(exchange)], environment)
            output = exchange.read_bytes()
    else:
        done = subprocess.run(program, input=query, stdout=subprocess.PIPE, env=environment, check=False)
        status, output = done.returncode, done.stdout
    if status:
        sys.exit(1)
    shows_count = debug or sys.stderr.isatty()
    result = json.loads(output) if shows_count or sys.stdout.isatty() else {}
    if sys.stdout.isatty():
        results.show(result)
    else:
        sys.stdout.buffer.write(output)
        sys.stdout.flush()
    if shows_count:
        terminal.say(f"{terminal.count(len(result), 'key')} in {time.monotonic() - started:.2f} s", err=True)


def _program(source: str, arguments: list[str], pdb: bool, dependencies: dict[str, Any]) -> list[str]:
    from tfext_build.archive import zipapp
    from tfext_build.host import commands
    from tfext_build.host.environment import import_path_for
    from tfext_build.inputs.sources import read_input

    if zipapp.is_archive(source):
        if pdb or any(dependencies.values()):
            raise click.UsageError(
                "--pdb, --with, --wheels and --upgrade are for a source, not for an archive."
            )
        runner = ["sh"] if "runtimes" in zipapp.read_manifest(Path(source)) else [sys.executable, "-I", "-S"]
        return [*runner, os.path.abspath(source), *arguments]
    found = read_input(source)
    if len(arguments) > (1 if found.is_file else 0) and not found.is_script:
        raise click.UsageError("Give query fields as -q NAME=VALUE.")
    with terminal.progress() as report:
        path = import_path_for(found, report, **dependencies)
    return commands.command(
        "debug" if pdb else "serve", found, arguments if found.is_file else [source], path
    )


def _leaving_interrupts_to(program: list[str], environment: dict[str, str]) -> int:
    with subprocess.Popen(program, env=environment) as child:
        while True:
            try:
                return child.wait()
            except KeyboardInterrupt:
                continue
