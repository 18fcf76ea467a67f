"""Text as HCL."""

import os
import re
from pathlib import Path
from typing import Any

_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}


def escape(text: str) -> str:
    """For use between quotes. Nothing in it is interpolated."""
    spelled = "".join(_ESCAPES.get(c) or (c if c.isprintable() else _unicode_escape(c)) for c in text)
    # Doubling is not enough: in "$$${" HCL would pair the wrong two.
    spelled = re.sub(r"([$%])\1+(?=\{)", lambda run: _unicode_escape(run[1]) * len(run[0]), spelled)
    return spelled.replace("${", "$${").replace("%{", "%%{")


def _unicode_escape(character: str) -> str:
    code = ord(character)
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"


def string(text: str) -> str:
    return f'"{escape(text)}"'


def label(name: str) -> str:
    word = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")
    return word if word[:1].isalpha() else f"_{word}"


def snippet(output: Path, source: dict[str, Any]) -> str:
    """A data block to paste into a configuration in the current folder, or else beside the archive."""
    inside = output.absolute().is_relative_to(Path.cwd()) and ".." not in output.parts
    path = Path(os.path.relpath(output)).as_posix() if inside else output.name
    program = f'["python3", "-I", "-S", "${{path.module}}/{escape(path)}", {string(source["name"])}]'
    required = ", ".join(f'{string(f["name"])} = "..."' for f in source["query"] if f["required"])
    arguments = f"  program = {program}\n" + (f"  query   = {{ {required} }}\n" if required else "")
    message = string(f"{source['name']} returned nothing. Check its credentials and filters.")
    return f"""\
data "external" "{label(source["name"])}" {{
{arguments}
  lifecycle {{
    postcondition {{
      condition     = length(self.result) > 0
      error_message = {message}
    }}
  }}
}}
"""
