"""The pydantic base classes of queries and records."""

import functools
import typing
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, create_model, model_validator

from tfext.authoring import pydantic_adapter
from tfext.authoring.markers import Between
from tfext.authoring.struct import Struct, fields_of_struct

# Validators are built on first use, so a base class costs no start time.
_CONFIG = ConfigDict(extra="forbid", defer_build=True, hide_input_in_errors=True, protected_namespaces=())


class Query(BaseModel):
    """What a source takes. Each field is converted from the text that Terraform sends."""

    model_config = ConfigDict(**_CONFIG, allow_inf_nan=False)

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        pydantic_adapter.check_names(cls)


class Record(BaseModel):
    """One thing that a source returns."""

    model_config = ConfigDict(**_CONFIG, validate_by_name=True)


def query_like(options: type[Struct], name: str, module: str) -> type[Query]:
    """A pydantic query with the fields and rules of a Struct, so that they are declared once."""

    def check_together(query: Query) -> Query:
        options.__post_init__(query)  # type: ignore[arg-type]
        return query

    fields: dict[str, Any] = {}
    for attribute, field in fields_of_struct(options).items():
        annotation, *notes = typing.get_args(field.annotation)
        bounds: Any = next(({"ge": n.least, "le": n.most} for n in notes if isinstance(n, Between)), {})
        kept = [note for note in notes if not isinstance(note, str | Between)]
        fields[attribute] = (
            functools.reduce(lambda inner, note: typing.Annotated[inner, note], kept, annotation),
            Field(field.default, description=field.description, **bounds),
        )
    validators: Any = {"_check_together": model_validator(mode="after")(check_together)}
    return create_model(
        name, __base__=Query, __module__=module, __doc__=options.__doc__, __validators__=validators, **fields
    )
