"""The base classes of queries and records."""

import re
from typing import Any

from pydantic import AfterValidator, BaseModel, ConfigDict

from tfext.errors import SourceError, quote

RESERVED = {"timeout_seconds", "key_field", "value_field", "python", "min_items", "required_keys"}

# Validators are built on first use, so a base class costs no start time.
_CONFIG = ConfigDict(extra="forbid", defer_build=True, hide_input_in_errors=True, protected_namespaces=())


class Query(BaseModel):
    """What a source takes. Each field is converted from the text that Terraform sends."""

    model_config = ConfigDict(**_CONFIG, allow_inf_nan=False)

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        if cls.__module__.startswith("tfext."):  # aws-list has its own key_field and value_field
            return
        for attribute, field in cls.model_fields.items():
            for name in (attribute, field.alias or attribute):
                if name in RESERVED or name.startswith("tfext_"):
                    raise SourceError(
                        f"{cls.__name__} declares {quote(name)}, a name that tfext reserves. Rename it."
                    )


class Record(BaseModel):
    """One thing that a source returns."""

    model_config = ConfigDict(**_CONFIG, validate_by_name=True)


class NotEmpty:
    """Marks a query field where "" must not mean "not given", because the default would be dangerous."""


def matching(pattern: str, expected: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text, re.ASCII):
            raise ValueError(f"expected {expected}")
        return text

    return AfterValidator(check)
