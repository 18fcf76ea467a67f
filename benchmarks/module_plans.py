"""How the time of a plan grows with the number of records that a generated module converts."""

import json
import tempfile
import time
from pathlib import Path
from statistics import median

from rigs.processes import succeeds
from rigs.terraform import PROGRAMS, Terraform
from tfext_build.terraform.module_files import apply_changes, module_changes

FEW, MANY = 2_000, 20_000
_STRING = {"kind": "string"}
_FIELDS = {
    "id": _STRING,
    "enabled": {"kind": "bool"},
    "port": {"kind": "number"},
    "aliases": {"kind": "list", "of": _STRING},
    "tags": {"kind": "map", "of": _STRING},
}
_SOURCE = {
    "name": "things",
    "description": "",
    "key": "id",
    "yields_pairs": False,
    "query": [],
    "returns": {
        "kind": "object",
        "fields": [{"name": name, "shape": shape, "required": True} for name, shape in _FIELDS.items()],
    },
}
_CONFIGURATION = """
module "things" {
  source              = "./modules/things"
  max_missing_percent = PERCENT
}
output "count" { value = length(module.things.items) }
"""


def _applied(folder, flavour, count, guarded):
    """A configuration whose program only prints a file, so that the time is Terraform's own."""
    terraform = Terraform(folder, flavour)
    records = (
        {
            "id": f"E{n:012}",
            "enabled": True,
            "port": n,
            "aliases": [f"{n}.example.com"],
            "tags": {"team": "web"},
        }
        for n in range(count)
    )
    (folder / "result.json").write_text(json.dumps({record["id"]: json.dumps(record) for record in records}))
    archive = folder / "modules/things.pyz"
    apply_changes(module_changes(archive, [_SOURCE], standalone=False))
    archive.write_text("print(open('result.json').read())")
    terraform.init(_CONFIGURATION.replace("PERCENT", "20" if guarded else "null"))
    assert terraform.apply() == {"count": count}
    return terraform


def _plan_seconds(terraform):
    started = time.perf_counter()
    succeeds(terraform("plan", "-input=false", "-detailed-exitcode"))
    return time.perf_counter() - started


def measure(folder, rounds):
    print(f"| Plan | {FEW:,} records | {MANY:,} records | Ratio |\n| --- | --- | --- | --- |")
    for flavour, guarded in [*((flavour, False) for flavour in PROGRAMS), ("terraform", True)]:
        name = flavour + (", with the shrink guard" if guarded else "")
        pair = [_applied(folder / f"{flavour}-{guarded}-{n}", flavour, n, guarded) for n in (FEW, MANY)]
        # In turns, so that a machine whose speed drifts treats both alike.
        times = [[_plan_seconds(terraform) for terraform in pair] for _ in range(rounds)]
        few, many = map(median, zip(*times, strict=True))
        print(f"| {name} | {few:.2f} s | {many:.2f} s | {many / few:.1f} |", flush=True)
    print()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(scratch), rounds=1)
