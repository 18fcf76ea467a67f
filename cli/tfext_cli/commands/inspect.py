"""tfext inspect"""

import json
from pathlib import Path

import click

from tfext.catalog import parts_settings
from tfext_cli import terminal


@click.command("inspect")
@click.argument("file", type=click.Path(path_type=Path), metavar="FILE.pyz")
@click.option("--licenses", is_flag=True, help="Print the text of every third-party licence.")
@click.option("--json", "as_json", is_flag=True, help="Print the manifest and the sizes as JSON.")
def command(file: Path, licenses: bool, as_json: bool) -> None:
    """Show an archive's contents, licences and sizes."""
    from tfext_build.archive import zipapp

    manifest = zipapp.read_manifest(file)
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
