"""A build from top to bottom: read, lock, install, prune, audit, rehearse, write."""

import functools
import zipfile
from dataclasses import dataclass, field, replace

from tfext.catalog import CERTIFI
from tfext.errors import join_names
from tfext_build.archive import zipapp
from tfext_build.archive.trial_start import rehearse
from tfext_build.contents import bytecode
from tfext_build.contents.assemble import Manifest, assemble, source_entries
from tfext_build.contents.parts import choose_services
from tfext_build.contents.trees import make_trees
from tfext_build.errors import BuildError
from tfext_build.files import Tree, write_atomically
from tfext_build.host import commands
from tfext_build.inputs import scan
from tfext_build.inputs.settings import Settings
from tfext_build.inputs.sources import Input, read_input
from tfext_build.launcher import MANIFEST, fit
from tfext_build.packages.index import Index
from tfext_build.packages.install import Report, install
from tfext_build.packages.lock import Lock, read_lock
from tfext_build.packages.requirements import parse_requirements
from tfext_build.standalone import runtimes
from tfext_build.targets import DEFAULT_PLATFORMS, DEFAULT_PYTHONS, Target, host_target, make_targets
from tfext_build.terraform.module_files import Changes, apply_changes, module_changes


@dataclass
class Built:
    contents: Tree
    manifest: Manifest
    lock: Lock
    notes: list[str] = field(default_factory=list)


def build(settings: Settings, report: Report, upgrade: bool = False) -> Built:
    """Nothing is written until everything else has succeeded."""
    _check_output(settings)
    built = _prepare(settings, report, upgrade)
    modules = _module_changes(settings, built)
    report("Compressing (slow only the first time)")
    data = zipapp.encode_or_reuse(built.contents, built.manifest, settings.output)
    report("Starting it once")
    if not rehearse(data, built.manifest):
        built.notes.append(_not_covered(built.manifest))
    write_atomically(settings.lock_path, built.lock.encode())
    write_atomically(settings.output, data, 0o777)
    apply_changes(modules)
    return built


def check(settings: Settings, report: Report) -> list[str]:
    """The reasons why the archive is out of date."""
    if not settings.output.is_file():
        return ["it does not exist"]
    built = _prepare(settings, report, upgrade=False)
    try:
        found = zipapp.read_contents(settings.output)
    except BuildError:
        return ["it is damaged"]
    reasons = []
    if changed := sorted(
        p for p in found.keys() | built.contents.keys() if found.get(p) != built.contents.get(p)
    ):
        changed.sort(key=lambda path: not path.startswith("sources/"))
        reasons.append(f"these differ: {join_names([p for p in changed if p != MANIFEST] or changed, 4)}")
    if (stored := read_lock(settings.lock_path)) and stored.encode() != built.lock.encode():
        reasons.append("its lock is for other requirements or targets")
    if modules := _module_changes(settings, built):
        reasons.append(f"its modules differ: {join_names(map(str, modules), 3)}")
    return reasons


def _module_changes(settings: Settings, built: Built) -> Changes:
    return (
        module_changes(settings.output, built.manifest["sources"], settings.standalone)
        if settings.modules
        else {}
    )


def _prepare(settings: Settings, report: Report, upgrade: bool) -> Built:
    inputs = list(
        {i.location: i for i in (read_input(s, settings.folder) for s in settings.sources)}.values()
    )
    if len(inputs) > 1 and (script := next((i for i in inputs if i.is_script), None)):
        raise BuildError(f"{script.location} is a plain script, which needs an archive to itself.")
    stored = None if upgrade else read_lock(settings.lock_path)
    tarballs = []
    if settings.standalone:
        tarballs = runtimes.choose_runtimes(settings, stored.runtimes if stored else [], report)
        settings = replace(
            settings,
            targets=tuple(tarball.platform for tarball in tarballs),
            pythons=(tarballs[0].python,),
            requirements=(*settings.requirements, CERTIFI),
        )
    elif settings.python_runtimes:
        raise BuildError("--python-runtime is for a standalone archive. Add --standalone.")
    targets = _targets(settings, inputs)
    needs = parse_requirements(
        [*(r for source in inputs for r in source.requirements), *settings.requirements], settings.folder
    )
    index = Index(settings.wheels, settings.compile)
    lock = install(needs, targets, index, stored, report)
    lock.runtimes = [tarball.origin for tarball in tarballs]

    report("Reading the sources")
    path = functools.cache(lambda: commands.environment(needs, index, report, lock))
    sources = [(source, commands.descriptions(source, path)) for source in inputs]
    services, why_all = choose_services(inputs, settings.aws_services, lock)

    report("Pruning and auditing")
    entries, trees = source_entries(sources), make_trees(inputs, targets, lock, services)
    compiled: Tree = {}
    for version in sorted(set(settings.bytecode)):
        report(f"Compiling bytecode for Python {version}")
        # The sources are loaded to see what they import, so this machine needs wheels for that Python.
        here = replace(host_target(), python=version)
        runnable = next((tree for target, tree in trees.by_target.items() if str(target) == str(here)), None)
        runnable = (
            runnable
            or make_trees(inputs, [here], install(needs, [here], index, lock, report), services).by_target[
                here
            ]
        )
        shipped = [tree for target, tree in trees.by_target.items() if target.python == version]
        compiled |= bytecode.compile_imported(version, runnable, shipped, entries)
    built = Built(*assemble(entries, trees, lock, services, settings.xz, tarballs, compiled), lock)
    if why_all:
        built.notes.append(f"It keeps every AWS service, because {why_all}. Name them with --aws-service.")
    return built


def _targets(settings: Settings, inputs: list[Input]) -> list[Target]:
    def refusing(python: str) -> Input | None:
        patches = (f"{python}.0", f"{python}.99")
        return next((i for i in inputs if not any(map(i.requires_python.contains, patches))), None)

    pythons = settings.pythons or [p for p in DEFAULT_PYTHONS if not refusing(p)] or DEFAULT_PYTHONS
    targets = make_targets(settings.targets or DEFAULT_PLATFORMS, pythons, settings.glibc)
    for target in targets:
        if source := refusing(target.python):
            raise BuildError(
                f"{source.location} requires Python {source.requires_python}, which leaves out "
                f"{target.python}. Change requires-python or --python."
            )
    for version in settings.bytecode:
        if version not in {target.python for target in targets}:
            raise BuildError(
                f"--bytecode {version} names a Python that the archive is not for. Add --python {version}."
            )
        bytecode.find_interpreter(version)  # fails before the slow steps
    for path in (path for source in inputs for path in source.modules):
        scan.parse(path, oldest_python=fit.numbers(targets[0].python)[1])
    return targets


def _check_output(settings: Settings) -> None:
    output = settings.output
    if output.is_dir():
        raise BuildError(f"{output} is a folder. Name a file, like {output / 'sources.pyz'}.")
    if output.is_file() and output.suffix != ".pyz" and output.stat().st_size:
        is_ours = zipfile.is_zipfile(output) and zipfile.Path(output, MANIFEST).exists()
        if not is_ours:
            raise BuildError(f"{output} is not an archive, so it was left alone. Choose another name.")


def _not_covered(manifest: Manifest) -> str:
    runner = fit.this_runner()
    if "runtimes" in manifest:
        return f"It has no Python for this machine ({runner['platform']}), so it was not started."
    wrong_platform = fit.obstacle(manifest, runner) == "platform"
    flag = f"--target {runner['platform']}" if wrong_platform else f"--python {runner['python']}"
    return (
        f"It does not cover this machine ({runner['platform']}, Python {runner['python']}), "
        f"so it was not started. To use it here too, add {flag}."
    )
