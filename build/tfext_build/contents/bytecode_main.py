"""Run by the Python that --bytecode names, in a folder of an archive's files. Writes bytecode.bin there."""

import json
import os
import py_compile
import subprocess
import sys
from importlib.util import cache_from_source


def imported_files(folder: str, sources: list[dict[str, object]]) -> set[str]:
    """In a child, so that what it imports cannot change how this process compiles."""
    program = (
        "import json, sys; sys.path.append(sys.argv[1] + '/site-packages');"
        "from tfext.runtime.trial_start import print_imported; print_imported(json.load(sys.stdin), sys.argv[1], int(sys.argv[2]))"
    )
    found: set[str] = set()
    for position in {
        source["file"]: number for number, source in reversed(list(enumerate(sources)))
    }.values():
        command = [sys.executable, "-I", "-S", "-B", "-c", program, folder, str(position)]
        done = subprocess.run(
            command, input=json.dumps(sources).encode(), stdout=subprocess.PIPE, check=False
        )
        if done.returncode:
            sys.exit(1)
        found.update(
            os.path.relpath(path, folder).replace(os.sep, "/")
            for path in json.loads(done.stdout)
            if path.startswith(folder)
        )
    return found


def main(folder: str) -> None:
    with open("request.json", encoding="utf-8") as file:
        request = json.load(file)
    with open("bytecode.bin", "wb") as pack:
        for path in sorted(imported_files(folder, request["sources"]) & set(request["eligible"])):
            unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH  # holds no timestamp
            py_compile.compile(path, "one.pyc", doraise=True, invalidation_mode=unchecked)
            with open("one.pyc", "rb") as compiled:
                data = compiled.read()
            pack.write(
                b"%d %s\n%s" % (len(data), cache_from_source(path).replace(os.sep, "/").encode(), data)
            )


if __name__ == "__main__":
    main(sys.argv[1])
