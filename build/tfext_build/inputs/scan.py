"""What Python code imports, found without running it."""

import ast
from collections.abc import Iterator
from pathlib import Path

from tfext_build.errors import BuildError


def parse(path: Path, oldest_python: int | None = None) -> ast.Module:
    try:
        return ast.parse(
            path.read_bytes(), str(path), feature_version=(3, oldest_python) if oldest_python else None
        )
    except (SyntaxError, ValueError) as error:
        line = f":{error.lineno}" if isinstance(error, SyntaxError) and error.lineno else ""
        reason = error.msg if isinstance(error, SyntaxError) else "it is not UTF-8 text"
        fix = "Name newer versions with --python" if oldest_python else "Fix it, and save it as UTF-8"
        raise BuildError(f"{path}{line}: {reason}. {fix}.") from None


def imports(module: ast.AST, package: str = "") -> Iterator[str]:
    """Every dotted name that may be a module. `package` resolves relative imports."""
    for node in ast.walk(module):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parents = package.split(".")[: len(package.split(".")) - node.level + 1] if node.level else []
            base = ".".join(part for part in [*parents, node.module] if part)
            yield base
            yield from (f"{base}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Call) and called(node) == "import_module" and (name := _literal(node.args)):
            yield name


def certain_imports(module: ast.Module) -> list[str]:
    """The top-level packages that the module cannot start without."""
    statements = [node for node in module.body if isinstance(node, ast.Import | ast.ImportFrom)]
    return sorted({name.partition(".")[0] for node in statements for name in imports(node)} - {""})


def called(call: ast.Call) -> str | None:
    return getattr(call.func, "attr", None) or getattr(call.func, "id", None)


def _literal(nodes: list[ast.expr]) -> str | None:
    value = nodes[0].value if nodes and isinstance(nodes[0], ast.Constant) else None
    return value if isinstance(value, str) else None
