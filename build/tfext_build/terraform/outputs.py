"""The value that a module's output would have, worked out without Terraform, and a mock of it for tests."""

import re

from tfext.authoring.description import Description
from tfext.errors import TfextError, quote
from tfext.protocol import wire
from tfext.protocol.shapes import Shape
from tfext_build.terraform import hcl
from tfext_build.terraform.modules import output_name, output_shape, type_of


def output_value(source: Description, result: dict[str, str]) -> object:
    """`result` is the answer to a query that holds the module's `fixed_query`."""
    decoded = {key: wire.load_json(text) for key, text in result.items()}
    shape = output_shape(source)
    return _converted(decoded, shape, output_name(source)) if type_of(shape) else decoded


def override_block(source: Description, value: object, module: str | None) -> str:
    """For a .tftest.hcl file. `module` defaults to the name in the snippet that a build prints."""
    arguments = {
        "target": f"module.{module or hcl.label(source['name'])}",
        "outputs": hcl.literal({output_name(source): value}, 1),
    }
    return f"override_module {{\n{hcl.attributes(arguments, 1)}}}\n"


def _converted(value: object, shape: Shape, place: str) -> object:
    """Follows Terraform's rules, which show where a source returns something other than it declares."""
    kind = shape["kind"]
    if value is None:
        return None
    if kind == "list" and isinstance(value, list):
        return [_converted(item, shape["of"], f"{place}[{index}]") for index, item in enumerate(value)]
    if kind == "map" and isinstance(value, dict):
        return {key: _converted(item, shape["of"], f"{place}[{quote(key)}]") for key, item in value.items()}
    if kind == "object" and isinstance(value, dict):
        shapes = {field["name"]: field["shape"] for field in shape["fields"]}
        if absent := sorted(shapes.keys() - value.keys()):
            raise _mismatch(f"{place} has no field {quote(absent[0])}")
        return {name: _converted(value[name], shapes[name], f"{place}.{name}") for name in sorted(shapes)}
    if isinstance(value, str | bool):
        text = wire.as_text(value)
        if kind == "string":
            return text
        if kind == "number" and (
            number := re.fullmatch(r"(-?)0*(\d+(\.\d+)?([eE][+-]?\d+)?)", text, re.ASCII)
        ):
            return wire.Number(number[1] + number[2])
        if kind == "bool" and text in ("true", "false", "1", "0") and not isinstance(value, wire.Number):
            return text in ("true", "1")
    raise _mismatch(f"{place} is not of the type {kind}")


def _mismatch(problem: str) -> TfextError:
    return TfextError(
        f"The module would fail, because {problem}.\nMake the source return what its annotation declares."
    )
