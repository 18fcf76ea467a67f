"""Adjusts a module of the standard library once it is imported, so that runs which never use it do not pay."""

import sys
from collections.abc import Callable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_actions: "dict[str, Callable[[Any], None]]" = {}


def after_import(name: str, action: "Callable[[Any], None]") -> None:
    """Calls `action` with the module, at once if it is loaded already."""
    _actions[name] = action
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)
    if name in sys.modules:
        action(sys.modules[name])


class _Finder:
    @staticmethod
    def find_spec(name: str, path: "Any", target: "Any" = None) -> "Any":
        if name not in _actions:
            return None
        from importlib.machinery import PathFinder

        spec: Any = PathFinder.find_spec(name, path)
        load = spec.loader.exec_module

        def load_and_adjust(module: object) -> None:
            load(module)
            _actions[name](module)

        spec.loader.exec_module = load_and_adjust
        return spec
