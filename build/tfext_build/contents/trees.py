"""The files that each target runs from: pruned and audited wheels, tfext, and the user's own."""

from dataclasses import dataclass
from pathlib import Path

import tfext
from tfext_build.contents.audit import audit
from tfext_build.contents.prune import Pruned, prune
from tfext_build.files import Tree, own_code, under
from tfext_build.inputs import scan
from tfext_build.inputs.sources import Input
from tfext_build.packages.lock import Lock
from tfext_build.targets import Target


@dataclass
class Trees:
    by_target: dict[Target, Tree]
    pruned: dict[str, Pruned]  # by the wheel's file name
    native: bool


def make_trees(inputs: list[Input], targets: list[Target], lock: Lock, services: set[str] | None) -> Trees:
    authored = any(source.is_file for source in inputs) or any(
        n.startswith("tzdata") for n in lock.requirements
    )
    own = under("site-packages/tfext/", _runtime(inputs))
    helpers = "site-packages/tfext/aws/__init__.py" in own
    pruned = {wheel.file: prune(wheel, services, authored, helpers) for wheel in lock.wheels}
    for number, source in enumerate(inputs):
        own |= under(f"sources/{number}/", source.files)

    trees: dict[Target, Tree] = {}
    native = any(not wheel.file.endswith("-any.whl") for wheel in lock.wheels)
    for target in targets:
        native |= audit(own, target, "the included files")
        trees[target] = {}
        for wheel in lock.wheels_for(target):
            native |= audit(pruned[wheel.file].files, target, wheel.file)
            trees[target] |= under("site-packages/", pruned[wheel.file].files)
        trees[target] |= own
    return Trees(trees, pruned, native)


def _runtime(inputs: list[Input]) -> Tree:
    """The protocol, and of the packages below it only the modules in use."""
    folder = Path(tfext.__path__[0])
    code = own_code(folder)
    modules = {
        "tfext." + path.removesuffix(".py").removesuffix("/__init__").replace("/", "."): path for path in code
    }
    kept = {path for path in code if path.partition("/")[0] not in ("aws", "fly", "kubernetes")}
    waiting = [name for source in inputs for name in source.imports]
    for name in waiting:
        if (path := modules.get(name)) and path not in kept:
            kept.add(path)
            waiting += [name.rpartition(".")[0], *scan.imports(scan.parse(folder / path))]
    return {path: code[path] for path in kept}
