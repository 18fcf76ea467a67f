"""What Python code imports and which AWS services it names, found without running it."""

import ast
from collections.abc import Iterable, Iterator
from pathlib import Path

from tfext_build.errors import BuildError

_MAKERS = ("client", "resource", "create_client", "pages")
_AWS_PACKAGES = ("boto3", "botocore", "tfext.aws")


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
        elif (
            isinstance(node, ast.Call) and _called(node) == "import_module" and (name := _literal(node.args))
        ):
            yield name


def certain_imports(module: ast.Module) -> list[str]:
    """The top-level packages that the module cannot start without."""
    statements = [node for node in module.body if isinstance(node, ast.Import | ast.ImportFrom)]
    return sorted({name.partition(".")[0] for node in statements for name in imports(node)} - {""})


def aws_services(modules: Iterable[ast.Module]) -> tuple[set[str], bool]:
    """The service names written as literals, and whether the code may use others."""
    names, uncertain = set(), False
    for module in modules:
        makers = set(_MAKERS)
        for node in ast.walk(module):
            if isinstance(node, ast.ImportFrom) and (node.module or "").startswith(_AWS_PACKAGES):
                makers |= {alias.asname for alias in node.names if alias.name in _MAKERS and alias.asname}
        calls = [node for node in ast.walk(module) if isinstance(node, ast.Call)]
        for call in calls:
            if _called(call) in makers:
                given = [*call.args[:1], *(k.value for k in call.keywords if k.arg in ("service_name", None))]
                if name := _literal(given):
                    names.add(name)
                uncertain |= bool(given) and not name
            elif _called(call) == "getattr" and call.args and _is_aws(call.args[0]):
                uncertain = True
        # As in `make = boto3.client`, or `partial(session.client, ...)`.
        called = {id(call.func) for call in calls}
        uncertain |= any(
            isinstance(node, ast.Attribute)
            and node.attr in makers
            and id(node) not in called
            and _is_aws(node.value)
            for node in ast.walk(module)
        )
    return names, uncertain


def _is_aws(node: ast.expr) -> bool:
    return any(word in ast.unparse(node).lower() for word in ("boto", "session", "scope"))


def _called(call: ast.Call) -> str | None:
    return getattr(call.func, "attr", None) or getattr(call.func, "id", None)


def _literal(nodes: list[ast.expr]) -> str | None:
    value = nodes[0].value if nodes and isinstance(nodes[0], ast.Constant) else None
    return value if isinstance(value, str) else None
