"""What an archive says when a person starts it."""

from typing import TYPE_CHECKING

from tfext.errors import printable

if TYPE_CHECKING:
    from tfext.runtime.manifest import SourceEntry


def usage(archive: str, sources: "list[SourceEntry]", standalone: bool) -> str:
    name = "" if sources[0].get("script") else f" {sources[0]['name']}"
    lines = [
        f'{archive} is a program for Terraform\'s data "external". It reads a JSON query on stdin.',
        "",
        f"  echo '{{}}' | {'sh' if standalone else 'python3'} {archive}{name}",
        f"  tfext run {archive}{name} -q NAME=VALUE",
    ]
    for source in sources:
        summary = source["description"].partition("\n")[0]
        lines += ["", f"{source['name']}: {summary}".removesuffix(": ")]
        for field in source["query"] if len(sources) == 1 else []:
            required = "Required. " if field["required"] else ""
            lines.append(f"  {field['name']:<22}{required}{' '.join(field['description'].split())}".rstrip())
    if len(sources) > 1:
        lines += ["", "Name one of them to see its fields."]
    return "".join(printable(line) + "\n" for line in lines)
