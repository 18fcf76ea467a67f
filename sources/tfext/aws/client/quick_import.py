"""Imports botocore without the parts that a listing never uses, since every plan pays for them.

Stand-ins hold their places during that one import. Whoever imports those modules later gets the real ones.
"""

import importlib
import os
import sys
from types import ModuleType

_WRITES_DOCSTRINGS = "botocore.docs"


def import_botocore() -> None:
    # Only in a process of tfext's own: elsewhere, someone may call help() on a client.
    if not (sys.flags.isolated and sys.flags.no_site) or "botocore.client" in sys.modules:
        return
    import botocore

    stand_ins = {
        _WRITES_DOCSTRINGS: _module(__path__=[os.path.join(botocore.__path__[0], "docs")]),
        f"{_WRITES_DOCSTRINGS}.docstring": _module(
            **dict.fromkeys(["ClientMethodDocstring", "PaginatorDocstring", "WaiterDocstring"], _no_docstring)
        ),
        "importlib.metadata": _module(version=_version),  # urllib3 asks it only before using HTTP/2
    }
    stand_ins = {name: module for name, module in stand_ins.items() if name not in sys.modules}
    sys.modules.update(stand_ins)
    try:
        import botocore.session
    except (ImportError, AttributeError):  # a later botocore needs more of them; the usual import follows
        pass
    finally:
        for name in [
            name for name in sys.modules if name in stand_ins or name.startswith(_WRITES_DOCSTRINGS)
        ]:
            del sys.modules[name]


def _module(**contents: object) -> ModuleType:
    module = ModuleType("stand_in")
    vars(module).update(contents)
    return module


def _no_docstring(*_: object, **__: object) -> str:
    return ""


def _version(distribution: str) -> str:
    return str(importlib.import_module("importlib.metadata").version(distribution))
