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
    from tfext import entry, introspect

    location, name = request["location"], request["name"]
    actions = {
        "serve": lambda: entry.serve(location, name),
        "describe": lambda: introspect.print_descriptions(location),
    }
    entry.finish(name or os.path.basename(location), actions[request["action"]])


if __name__ == "__main__":
    main()
