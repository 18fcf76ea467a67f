"""tfext check"""

import json
import sys
import time
from typing import BinaryIO

import click

from tfext.errors import format_error, quote
from tfext.protocol import check_output
from tfext_cli import terminal
from tfext_cli.options import WRAPPER, query_options, read_query

# Its stdout is not repeated, since that is where a program prints its secrets.
_ONLY_STDOUT = (
    "It wrote only to stdout, which Terraform hides when a program fails. Make it write errors to stderr.\n"
    "To see what it wrote, run it by hand with the query on stdin: echo '{}' | PROGRAM"
)


@click.command("check", context_settings=WRAPPER)
@click.argument("program", nargs=-1, required=True, metavar="-- PROGRAM...")
@query_options
@click.option(
    "--timeout",
    type=click.FloatRange(0, 86400, min_open=True),
    default=60,
    metavar="SECONDS",
    help="When to call it a hang. Default: 60.",
)
@click.option("--twice", is_flag=True, help="Run it twice, and report values that differ.")
def command(
    program: tuple[str, ...], pairs: tuple[str, ...], query_file: BinaryIO | None, timeout: float, twice: bool
) -> None:
    """Check that Terraform would accept any program's output.

    Exit 0: Terraform takes it unchanged. Exit 1: it would reject or silently alter it, or hang.
    """
    from tfext_cli.processes import provider

    words = [word for word in program if word]
    if not words:
        raise click.UsageError("PROGRAM is empty.")
    if len(words) < len(program):
        terminal.say(
            "Note: Terraform drops empty elements of program, so they were dropped here too.", err=True
        )
    query = provider.encode_query(read_query(pairs, query_file))
    results = []
    for is_second in (False, True) if twice else (False,):
        if is_second:
            time.sleep(1)  # so that a clock which counts in seconds has moved on
        seen = provider.observe(words, query, timeout)
        said = seen.stderr.decode(errors="replace").strip().splitlines()
        if seen.problem and seen.has_failed and seen.stdout.strip() and not said:
            _fail([seen.problem, _ONLY_STDOUT])
        if seen.problem:
            _fail([seen.problem, *(f"  stderr: {line}" for line in said[-7:])])
        if problems := check_output.problems(bytes(seen.stdout)):
            _fail(problems)
        results.append(json.loads(seen.stdout))
    if changes := _differences(results[0], results[-1]):
        _fail(
            [
                *changes,
                "Whatever uses these changes on every plan. Sort lists, and leave out times and counters.",
            ]
        )
    terminal.say(f"Terraform accepts this output unchanged: {terminal.count(len(results[0]), 'key')}.")
    if said:
        terminal.say(
            f"Note: it wrote {terminal.count(len(said), 'line')} to stderr, which Terraform hides.", err=True
        )


def _differences(first: dict[str, str], second: dict[str, str]) -> list[str]:
    return [
        f"The value of {quote(key)} differs between two runs."
        if key in first and key in second
        else f"The key {quote(key)} is in only one of two runs."
        for key in sorted(first.keys() | second.keys())
        if first.get(key) != second.get(key)
    ]


def _fail(lines: list[str]) -> None:
    click.echo(format_error("\n".join(lines)), err=True)
    sys.exit(1)
