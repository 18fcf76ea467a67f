"""Compiles ahead the modules that a start imports. Compiling them is most of a cold start."""

import functools
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tfext.runtime.entry import TRIAL_PATH_VARIABLE
from tfext.runtime.manifest import SourceEntry
from tfext_build.archive.trial_start import arguments_for_each_file
from tfext_build.contents.trees import Trees
from tfext_build.errors import BuildError
from tfext_build.files import File, Tree, cached_bytes, digest, own_code, sha256
from tfext_build.packages.install import Report

_DESCRIBE = "import sys; print(sys.implementation.cache_tag, getattr(sys, 'abiflags', ''), sys.version)"


@functools.cache
def find_interpreter(version: str) -> tuple[str, str]:
    """Its path, and a description that tells its builds apart."""
    folders = [folder for folder in os.get_exec_path() if os.path.isabs(folder)]
    on_path = [
        shutil.which(name, path=folder)
        for name in (f"python{version}", "python3", "python")
        for folder in folders
    ]
    for path in filter(None, [sys.executable, *on_path]):
        said = subprocess.run(
            [path, "-E", "-S", "-c", _DESCRIBE],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        ).stdout
        if said.startswith(f"cpython-{version.replace('.', '')}  "):
            return path, said
    raise BuildError(
        f"--bytecode {version} needs that Python on this machine, since only it can write its bytecode.\n"
        f"Put python{version} on PATH (`uv python install {version}` does), or leave --bytecode out."
    )


def compile_bytecode(trees: Trees, sources: list[SourceEntry], output: Path, report: Report) -> Tree:
    compiled: Tree = {}
    for version, runnable in trees.here.items():
        report(f"Compiling bytecode for Python {version}")
        shipped = [tree for target, tree in trees.by_target.items() if target.python == version]
        compiled |= _compile_imported(version, runnable, shipped, sources, output)
    return compiled


def _compile_imported(
    version: str, runnable: Tree, shipped: list[Tree], sources: list[SourceEntry], output: Path
) -> Tree:
    """`runnable` is the archive's files for this machine, and `shipped` those of its targets for that Python."""
    python, build = find_interpreter(version)
    helper = Path(__file__).with_name("bytecode_main.py")
    # Bytecode is not checked against its source, so it is only for files that are the same on every target.
    eligible = sorted(
        path
        for path, file in runnable.items()
        if path.endswith(".py") and all(tree.get(path) == file for tree in shipped)
    )
    request = json.dumps(
        {"sources": sources, "starts": arguments_for_each_file(sources), "eligible": eligible}
    )

    def make() -> bytes:
        with tempfile.TemporaryDirectory() as temporary:
            scratch = os.path.realpath(temporary)
            for path, file in runnable.items():
                (target := Path(scratch, path)).parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(file.data)
            Path(scratch, "request.json").write_text(request)
            environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
            environment[TRIAL_PATH_VARIABLE] = str(output.absolute())
            done = subprocess.run(
                [python, "-S", "-s", "-B", "-c", helper.read_text(encoding="utf-8"), scratch],
                env={**environment, "PYTHONHASHSEED": "0"},  # it orders the constants that are sets
                cwd=scratch,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                check=False,
            )
            if done.returncode:
                raise BuildError(
                    f"The sources do not load on Python {version}.\n{done.stderr.decode(errors='replace')}"
                )
            return Path(scratch, "bytecode.bin").read_bytes()

    question = build + request + digest(runnable | {helper.name: own_code(helper)})
    return {f"bytecode/{version}.bin": File(cached_bytes(f"bytecode/{sha256(question.encode())}", make))}
