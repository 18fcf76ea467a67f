"""Run by path, under -I -S: serves or describes a source that is not in an archive yet."""

import importlib.util
import json
import os
import sys


def main() -> None:
    request = json.loads(sys.argv.pop(1))
    sys.path += request["path"]
    sys.pycache_prefix = request["bytecode"]  # leaves the author's folder as it was
    # By location, since the folder that holds tfext may hold packages that the source did not declare.
    spec = importlib.util.spec_from_file_location("tfext", os.path.join(request["tfext"], "__init__.py"))
    assert spec
    assert spec.loader
    sys.modules["tfext"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["tfext"])
    for folder in request["path"]:
        if any(name.endswith(".pth") for name in os.listdir(folder)):
            import site

            site.addsitedir(folder)
    from tfext.runtime import entry

    location, arguments, is_script = request["location"], request["arguments"], request["script"]

    def act() -> None:
        if request["action"] == "describe":
            entry.print_from_worker(lambda: _descriptions(location))
        elif request["action"] == "debug":
            from pathlib import Path

            from tfext.runtime.debugger import debug

            debug(location, arguments, is_script, Path(sys.argv[1]))
        elif is_script:
            entry.serve_script(location, arguments)
        else:
            entry.serve(location, next(iter(arguments), None))

    entry.finish(arguments[0] if arguments and not is_script else os.path.basename(location), act)


def _descriptions(location: str) -> bytes:
    from tfext.authoring.description import describe
    from tfext.runtime.loading import load_sources

    return json.dumps([describe(source) for source in load_sources(location).values()]).encode()


if __name__ == "__main__":
    main()
