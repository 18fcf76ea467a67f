"""A typed Terraform module for each source, as text."""

import re
import unicodedata

from tfext.errors import quote
from tfext.protocol.shapes import Field, Shape
from tfext.runtime.manifest import SourceEntry
from tfext_build.errors import BuildError
from tfext_build.terraform import hcl

_NOT_VARIABLES = {
    "source",
    "version",
    "providers",
    "provider",
    "count",
    "for_each",
    "lifecycle",
    "depends_on",
    "locals",
    "_",
}
_KEYWORDS = {"for", "null", "true", "false"}
_VERSIONS = """\
terraform {
  required_version = ">= 1.3"

  required_providers {
    external = {
      source  = "hashicorp/external"
      version = ">= 2.3.3"
    }
  }
}
"""


def render_module(source: SourceEntry, archive_name: str, standalone: bool) -> dict[str, str]:
    """The text of each file, by its path in the module."""
    if source.get("script"):
        raise BuildError("A plain script declares no fields, so it can have no module. Leave --modules out.")
    fields = [field for field in source["query"] if field["name"] != "value_field"]
    for field in fields:
        if field["name"] in _NOT_VARIABLES or not _is_identifier(field["name"]):
            raise BuildError(
                f"{source['name']}: Terraform does not allow a variable named {quote(field['name'])}.\n"
                'Rename that query field, or give it Field(alias="another_name").'
            )
    is_enumerator = source["key"] is not None
    shape: Shape = {"kind": "map", "of": source["returns"]} if is_enumerator else source["returns"]
    exact_type = type_of(shape)
    decoded = "{ for key, text in data.external.this.result : key => jsondecode(text) }"
    files = {
        "main.tf": _VERSIONS + _data_block(source, fields, archive_name, standalone),
        "variables.tf": "\n".join(
            [
                *map(_variable, fields),
                *([] if standalone else [_PYTHON]),
                *([_GUARDS] if is_enumerator else []),
            ]
        ),
    }
    if exact_type:
        # Only a variable converts types the same way in Terraform and OpenTofu.
        files["main.tf"] += f'\nmodule "typed" {{\n  source = "./typed"\n  value  = {decoded}\n}}\n'
        files["typed/main.tf"] = (
            f'variable "value" {{\n  type = {exact_type}\n}}\n\noutput "value" {{\n  value = var.value\n}}\n'
        )
    summary = hcl.string(source["description"].partition("\n")[0] or f"What {source['name']} returned.")
    value = "module.typed.value" if exact_type else decoded
    name = "items" if is_enumerator else "result"
    files["outputs.tf"] = f'output "{name}" {{\n  description = {summary}\n  value       = {value}\n}}\n'
    return files


def _is_identifier(name: str) -> bool:
    # Narrower than HCL, so that every release of it agrees, on widths too.
    letters = name.isascii() or (unicodedata.is_normalized("NFC", name) and max(name) < "\uac00")
    return letters and bool(re.fullmatch(r"[^\W\d][\w-]*", name)) and name.replace("-", "_").isidentifier()


def type_of(shape: Shape, depth: int = 1, optional: bool = False) -> str | None:
    """None if any part is open-ended: converting to a type with `any` in it turns numbers into strings."""
    kind = shape["kind"]
    if kind in ("list", "map"):
        inner = type_of(shape["of"], depth, optional)
        return inner and f"{kind}({inner})"
    if kind != "object":
        return None if kind == "any" else kind
    attributes = {}
    for field in shape["fields"]:
        inner = type_of(field["shape"], depth + 1, optional)
        if not inner or field["name"] in _KEYWORDS or not _is_identifier(field["name"]):
            return None
        attributes[field["name"]] = f"optional({inner})" if optional and not field["required"] else inner
    return (
        "object({\n" + hcl.attributes(attributes, depth + 1) + "  " * depth + "})"
        if attributes
        else "object({})"
    )


def _variable(field: Field) -> str:
    shape, words = field["shape"], [field["description"].strip() or f"The query field {field['name']}."]
    if choices := shape.get("of", shape).get("choices"):
        words.append(f"Choices: {', '.join(choices)}.")
    if field["default"] not in (None, "", "[]", "{}"):
        words.append(f"Default: {field['default']}.")
    attributes = {"description": hcl.string(" ".join(words)), "type": type_of(shape, optional=True) or "any"}
    # A null is left out of the query, so the source's own default applies.
    attributes |= {"nullable": "false"} if field["required"] else {"default": "null"}
    return f'variable "{field["name"]}" {{\n{hcl.attributes(attributes, 1)}}}\n'


def _as_text(field: Field) -> str:
    variable, kind = f"var.{field['name']}", field["shape"]["kind"]
    if kind in ("string", "number", "bool"):
        return variable
    if kind == "any":
        return f"try(tostring({variable}), jsonencode({variable}))"
    return f"{variable} == null ? null : jsonencode({variable})"


def _data_block(source: SourceEntry, fields: list[Field], archive_name: str, standalone: bool) -> str:
    query = {(f'"{f["name"]}"' if f["name"] in _KEYWORDS else f["name"]): _as_text(f) for f in fields}
    if source["yields_pairs"]:
        query["value_field"] = '"@"'
    if source["key"] is None or source["yields_pairs"]:
        query["tfext_values"] = '"json"'
    name, path = source["name"], f"${{path.module}}/../{hcl.escape(archive_name)}"
    guards = _POSTCONDITIONS.replace("SOURCE", name) if source["key"] is not None else ""
    runner = '"sh"' if standalone else 'var.python, "-I", "-S"'
    return f"""
data "external" "this" {{
  program = [{runner}, "{path}", "{name}"]

  query = {{
{hcl.attributes(query, 2)}  }}
{guards}}}
"""


_PYTHON = """\
variable "python" {
  description = "The interpreter that runs the archive: a name on PATH, or a path."
  type        = string
  default     = "python3"
  nullable    = false

  validation {
    condition     = var.python != ""
    error_message = "Name an interpreter, or leave python out."
  }
}
"""
_GUARDS = """\
variable "min_items" {
  description = "Fail if fewer items are found, so that a mistake cannot plan the destruction of everything."
  type        = number
  default     = 1
  nullable    = false
}

variable "required_keys" {
  description = "Fail unless all of these keys are found."
  type        = set(string)
  default     = []
  nullable    = false
}
"""
_POSTCONDITIONS = """
  lifecycle {
    postcondition {
      condition     = length(self.result) >= var.min_items
      error_message = "SOURCE found too few items: ${length(self.result)}. Check filters and credentials. min_items = 0 allows none."
    }

    postcondition {
      condition     = length(setsubtract(var.required_keys, keys(self.result))) == 0
      error_message = "SOURCE did not find these required_keys: ${join(", ", setsubtract(var.required_keys, keys(self.result)))}."
    }
  }
"""
