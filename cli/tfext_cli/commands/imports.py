"""tfext imports"""

import json
import subprocess
import sys
from typing import Any, BinaryIO

import click

from tfext.errors import TfextError
from tfext.protocol import wire
from tfext_cli import terminal
from tfext_cli.options import parse_pairs, query_options, read_query

SOURCE = "aws-tagged-resources"


@click.command("imports")
@click.option(
    "--tag", "tags", multiple=True, required=True, metavar="KEY=VALUE", help="A tag that must match. Repeats."
)
@click.option("--address-tag", metavar="KEY", help="The tag that holds each resource's Terraform address.")
@click.option(
    "--state", type=click.File("rb"), metavar="FILE", help="Skip what this state file holds; - is stdin."
)
@click.option("--no-region", is_flag=True, help="Leave @REGION off the ids, for AWS provider 5.")
@query_options
def command(
    tags: tuple[str, ...],
    address_tag: str | None,
    state: BinaryIO | None,
    no_region: bool,
    pairs: tuple[str, ...],
    query_file: BinaryIO | None,
) -> None:
    """Print import blocks for AWS resources, found by tag.

    The query takes the other fields of aws-tagged-resources, like regions, resource_types and exclude.
    """
    from tfext_build.terraform import import_blocks
    from tfext_build.terraform.state import State, read_state

    query = read_query(pairs, query_file)
    if taken := sorted({"tags", "key_field", "value_field"} & query.keys()):
        raise click.UsageError(f"This command sets {taken[0]} itself. Leave it out of the query.")
    if address_tag == "":
        raise click.UsageError("--address-tag takes the key of a tag.")
    query["tags"] = json.dumps(parse_pairs(tags, "--tag"))
    held = read_state(state.read(), getattr(state, "name", "stdin")) if state else State()
    style = import_blocks.Style(
        address_tag=address_tag,
        regions_in_names="regions" in query,
        regions_in_ids=not no_region,
        several_accounts="role_arns" in query or "organization_role" in query,
    )
    imports = import_blocks.plan_imports(_find(query), held, style)
    sys.stdout.buffer.write(import_blocks.render(imports, style).encode())  # HCL is UTF-8 in any locale
    sys.stdout.flush()

    notes = [terminal.count(len(imports.by_address), "import block")]
    if address_tag and imports.generated:
        notes.append(f"{len(imports.generated)} named by tfext for lack of the address tag")
    if state:
        notes.append(f"{imports.held} already in the state")
    if imports.unmapped:
        notes.append(f"{terminal.count(len(imports.unmapped), 'ARN')} not mapped, listed in comments")
    terminal.say("; ".join(notes) + ".", err=True)


def _find(query: dict[str, str]) -> list[Any]:
    """In a process of its own, as under Terraform, so that the deadline and the messages are the same."""
    from tfext_build.host import commands
    from tfext_build.host.environment import import_path_for
    from tfext_build.inputs.sources import read_input

    source = read_input(SOURCE)
    with terminal.progress() as report:
        program = commands.command(
            "serve", source, [SOURCE], import_path_for(source, report, (), None, False)
        )
    done = subprocess.run(program, input=wire.encode(query), stdout=subprocess.PIPE, check=False)
    if done.returncode:
        sys.exit(1)
    if not (found := json.loads(done.stdout)):
        raise TfextError(
            "No resource has these tags, which are case-sensitive.\n"
            "Check them, the credentials and the region (-q regions=all reads every one)."
        )
    return [json.loads(record) for record in found.values()]
