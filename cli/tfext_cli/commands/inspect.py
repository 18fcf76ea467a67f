"""tfext inspect"""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tfext.catalog import parts_settings
from tfext_cli import terminal

if TYPE_CHECKING:
    from tfext.runtime.manifest import Manifest


@click.command("inspect")
@click.argument("file", type=click.Path(path_type=Path), metavar="FILE.pyz")
@click.option("--licenses", is_flag=True, help="Print the text of every third-party licence.")
@click.option("--json", "as_json", is_flag=True, help="Print the manifest and the sizes as JSON.")
@click.option("--sbom", is_flag=True, help="Print a software bill of materials, as CycloneDX JSON.")
@click.option(
    "--diff",
    "old",
    type=click.Path(path_type=Path),
    metavar="OLD.pyz",
    help="Show what changed from this archive to FILE.pyz.",
)
def command(file: Path, licenses: bool, as_json: bool, sbom: bool, old: Path | None) -> None:
    """Show an archive's contents, licences and sizes."""
    from tfext_build.archive import zipapp

    if (sbom or old) and sum(map(bool, (licenses, as_json, sbom, old))) > 1:
        raise click.UsageError("Give only one of --licenses, --json, --sbom and --diff.")
    if old:
        from tfext_cli.reviewing.diff import describe_changes

        terminal.say(describe_changes(old, file))
        return
    manifest = zipapp.read_manifest(file)
    if sbom:
        _print_sbom(file, manifest)
        return
    if licenses:
        for path, licence in zipapp.read_contents(file).items():
            if path.startswith("licenses/"):
                text = "\n".join(licence.data.decode(errors="replace").expandtabs().splitlines())
                terminal.say(f"==> {path.removeprefix('licenses/')} <==\n{text}\n")
        return
    sizes = zipapp.stored_sizes(file)
    if as_json:
        click.echo(json.dumps({**manifest, "size": file.stat().st_size, "sizes": sizes}, indent=2))
        return
    terminal.say(f"{file}: {terminal.size(file.stat().st_size)}, built by tfext {manifest['tfext']}")
    terminal.say(f"Runs on {terminal.coverage(manifest)}")
    for setting in parts_settings():
        if kept := manifest.get(setting.attribute):
            terminal.say(f"{setting.title}: {', '.join(kept) if isinstance(kept, list) else kept}")
    terminal.say()
    terminal.table(
        ["Source", "Description"],
        [(s["name"], s["description"].partition("\n")[0]) for s in manifest["sources"]],
    )
    terminal.say()
    terminal.table(
        ["Package", "Version", "Licence"],
        [(p["name"], p["version"], p["license"]) for p in manifest["packages"]],
    )
    terminal.say()
    terminal.table(["Part", "Compressed"], [(part, terminal.size(size)) for part, size in sizes.items()])


def _print_sbom(file: Path, manifest: "Manifest") -> None:
    from tfext_cli.reviewing.sbom import bill_of_materials
    from tfext_cli.reviewing.wheel_hashes import NoHashes, wheels_by_package

    try:
        wheels = wheels_by_package(file, manifest)
    except NoHashes as reason:
        wheels = {}
        terminal.say(
            f"Note: the packages have no hashes, because {reason}.\n"
            "Put the archive's own lock beside it, or build it again.",
            err=True,
        )
    click.echo(json.dumps(bill_of_materials(file, manifest, wheels), indent=2).encode())  # no CRLF on Windows
