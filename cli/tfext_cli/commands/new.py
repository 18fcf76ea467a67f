"""tfext new"""

import json
import keyword
import re
import shlex
import sys
from pathlib import Path

import click

from tfext import catalog
from tfext.errors import TfextError
from tfext_cli import terminal

# What the new file imports or defines, and what its test run does.
_TAKEN = {
    "source",
    "run",
    "tfext",
    "pytest",
    "py",
    "conftest",
    "list",
    "str",
    "int",
}


@click.command("new")
@click.argument("folder", type=click.Path(path_type=Path), metavar="NAME")
def command(folder: Path) -> None:
    """Start a source in a new folder, with a test and HCL."""
    from tfext_build.launcher.fit import this_runner
    from tfext_build.targets import DEFAULT_PLATFORMS, PLATFORMS

    name = folder.resolve().name.lower().removesuffix(".py").replace("_", "-")
    if not re.fullmatch(r"[a-z][a-z0-9-]{0,79}", name):
        raise click.UsageError("NAME takes ASCII letters, digits and hyphens, starting with a letter.")
    module = name.replace("-", "_")
    if (
        module in _TAKEN
        or module in catalog.requirements()
        or module in sys.stdlib_module_names
        or keyword.iskeyword(module)
        or module.startswith("test")
    ):
        module = f"my_{module}"
    words = {
        "NAME": name,
        "NAME_ARGUMENT": "" if module.strip("_").replace("_", "-") == name else f'name="{name}", ',
        "MODULE": module,
        "TARGETS": json.dumps(sorted({*DEFAULT_PLATFORMS, this_runner()["platform"]} & PLATFORMS.keys())),
    }
    files = {
        "source.py": f"{module}.py",
        "test.py": f"test_{module}.py",
        "tfext.toml": "tfext.toml",
        "main.tf": "main.tf",
    }
    if existing := [folder / file for file in files.values() if (folder / file).exists()]:
        raise TfextError(f"{existing[0]} exists, so nothing was written. Choose another name.")
    folder.mkdir(parents=True, exist_ok=True)
    for template, file in files.items():
        text = (Path(__file__).with_name("template") / f"{template}.in").read_text(encoding="utf-8")
        (folder / file).write_text(
            re.sub(r"@([A-Z_]+)@", lambda match: words[match[1]], text), encoding="utf-8"
        )
    steps = [
        f"cd {shlex.quote(str(folder))}",
        f"tfext run {module}.py",
        "pytest",
        "tfext build",
        "terraform init && terraform plan",
    ]
    terminal.say(
        f"Wrote {', '.join(files.values())} in {folder}. Next:\n" + "".join(f"\n  {step}" for step in steps)
    )
