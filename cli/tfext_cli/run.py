"""tfext run"""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import BinaryIO

import click

from tfext import wire
from tfext_cli import terminal
from tfext_cli.options import dependency_options, query_options, read_query


@click.command("run")
@click.argument("source")
@click.argument("name", required=False)
@query_options
@dependency_options
def command(
    source: str,
    name: str | None,
    pairs: tuple[str, ...],
    query_file: BinaryIO | None,
    requirements: tuple[str, ...],
    wheels: Path | None,
    upgrade: bool,
) -> None:
    """Run a source or an archive as Terraform would."""
    from tfext_build import archive, host
    from tfext_build.index import Index
    from tfext_build.inputs import read_input

    query = read_query(pairs, query_file)
    if source.endswith(".pyz"):
        archive.read_manifest(Path(source))
        program = [sys.executable, "-I", "-S", os.path.abspath(source), *([name] if name else [])]
    else:
        found = read_input(source)
        with terminal.progress() as report:
            path = host.environment_for(found, requirements, Index(wheels), report, upgrade)
        program = host.command("serve", found, name if found.is_file else source, path)
    environment = {**os.environ, "TFEXT_SHOW_OUTPUT": "1"}
    done = subprocess.run(
        program, input=wire.encode(query), stdout=subprocess.PIPE, env=environment, check=False
    )
    if done.returncode:
        sys.exit(1)
    if sys.stdout.isatty():
        terminal.table(["key", "value"], json.loads(done.stdout).items())
    else:
        sys.stdout.buffer.write(done.stdout)
