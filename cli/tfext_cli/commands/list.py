"""tfext list"""

import json

import click

from tfext_cli import terminal


@click.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(as_json: bool) -> None:
    """List the built-in sources."""
    from tfext_build.host.commands import built_in_descriptions

    rows = [
        {
            "name": source["name"],
            "key": source["key"],
            "description": source["description"].partition("\n")[0],
        }
        for source in built_in_descriptions()
    ]
    if as_json:
        click.echo(json.dumps(rows, indent=2))
    else:
        terminal.table(
            ["Source", "Key", "Returns"], [(r["name"], r["key"] or "", r["description"]) for r in rows]
        )
