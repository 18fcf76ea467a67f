"""Which fields bear secrets. The documents mark none, so it goes by their names."""

import functools
import re
from typing import Any

from tfext.errors import SourceError, join_names

_TEXT = re.compile(
    r"(password|passphrase|secret|credentials?|token|(connection|auth|key)string|keymaterial|sharedsecrethash"
    r"|startupscript|userdata"
    r"|(private|shared|secret|access|api|auth|client|raw|rsaencrypted|encryption|signing|signer|webhook)key(data|pem)?|keyvalue)s?$"
)
_NOT_SECRET = re.compile(r"(page|sync|resume|reconciliation)token$")
_COLLECTION = re.compile(
    r"env|\w*(env(ironment)?var(iable)?s)|substitutions|(http|request|customrequest)?headers|headeroverrides"
)
# By the schema's name. A machine's metadata holds its startup script.
_BLANDLY_NAMED = {
    ("Metadata", "items"),
    ("NodeConfig", "metadata"),
    ("GceSetup", "metadata"),
    ("GceClusterConfig", "metadata"),
    ("UserWorkloadsSecret", "data"),
}


def bears_secret(owner: dict[str, Any], name: str, field: dict[str, Any]) -> bool:
    """`field` is the schema of what `owner` has under `name`, or empty if the document does not say."""
    if (owner.get("id"), name) in _BLANDLY_NAMED:
        return True
    is_text, is_collection = _by_name(name)
    kind = field.get("items", field).get("type", "any" if "items" not in field else "object")
    if is_text and kind in ("string", "any") and "enum" not in field:
        return True
    return is_collection and field.get("type") in ("array", "object", "any", None)


@functools.cache
def _by_name(name: str) -> tuple[bool, bool]:
    plain = re.sub(r"[-_]", "", name.lower())
    return bool(_TEXT.search(plain) and not _NOT_SECRET.search(plain)), bool(_COLLECTION.fullmatch(plain))


def refusal(names: set[str]) -> SourceError:
    return SourceError(
        f"The result would draw on fields that can hold secrets: {join_names(sorted(names))}.\n"
        "Terraform stores it in state. Select other fields, or set allow_sensitive = true.\n"
        'A typed module selects them in "items", as in items.*.instances[].{name: name, status: status}.'
    )
