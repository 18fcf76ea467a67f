"""Run by the Python that --bytecode names, in a folder of an archive's files. Writes bytecode.bin there."""

import json
import os
import py_compile
import subprocess
import sys
from importlib.util import cache_from_source


def imported_files(folder: str, starts: list[list[str]]) -> set[str]:
    """Makes trial starts in children, so that what they import cannot change how this process compiles."""
    program = (
        "import json, os, sys; folder = sys.argv.pop(1); sys.path.append(folder + '/site-packages');"
        "from tfext.runtime import entry; os.environ[entry.TRIAL_VARIABLE] = 'quick';"
        "entry.run_archive('archive', json.load(open('request.json')), folder)"
    )
    found: set[str] = set()
    for arguments in starts:
        command = [sys.executable, "-I", "-S", "-B", "-c", program, folder, *arguments]
        done = subprocess.run(command, input=b"", capture_output=True, check=False)
        if not done.stdout:
            sys.exit(done.stderr.decode(errors="replace"))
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
        for path in sorted(imported_files(folder, request["starts"]) & set(request["eligible"])):
            unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH  # holds no timestamp
            py_compile.compile(path, "one.pyc", doraise=True, invalidation_mode=unchecked)
            with open("one.pyc", "rb") as compiled:
                data = compiled.read()
            pack.write(
                b"%d %s\n%s" % (len(data), cache_from_source(path).replace(os.sep, "/").encode(), data)
            )


if __name__ == "__main__":
    main(sys.argv[1])
