"""JMESPath from a query, with errors that name the field and never the data."""

from typing import Any

import jmespath
from jmespath import exceptions
from jmespath.functions import Functions

from tfext.errors import SourceError, suggest

_SYNTAX = (
    "Write it like status.addresses[0].ip, with double quotes around names that hold dots or hyphens, "
    "single quotes around text, and backticks around numbers. Compare with ==."
)


class Expression:
    """`subject` begins its messages, as in 'Query field "items"'. `functions` may add to JMESPath's own."""

    def __init__(self, subject: str, text: str, functions: type[Functions] = Functions) -> None:
        self.subject, self.text = subject, text
        try:
            self._compiled = jmespath.compile(text)
        except (exceptions.JMESPathError, RecursionError) as error:
            position = getattr(error, "lex_position", None) or getattr(error, "lexer_position", 0)
            raise SourceError(
                f"{subject} is not valid JMESPath at character {position + 1}.\n{_SYNTAX}"
            ) from None
        self.tree: Any = self._compiled.parsed
        for node in nodes_of(self.tree):
            if node["type"] == "function_expression" and node["value"] not in functions.FUNCTION_TABLE:
                raise SourceError(
                    f"{subject} calls an unknown function. {suggest(node['value'], functions.FUNCTION_TABLE)}"
                )

    def search(self, value: Any, functions: Functions | None = None) -> Any:
        try:
            return self._compiled.search(
                value, jmespath.Options(custom_functions=functions) if functions else None
            )
        except exceptions.JMESPathTypeError as error:  # its own text holds the value
            raise SourceError(
                f"{self.subject} gives {error.function_name}() a {error.actual_type}, and it takes "
                f"{' or '.join(error.expected_types)}. Use to_string() or not_null()."
            ) from None
        except TypeError:
            raise SourceError(
                f"{self.subject} compares text with a number. Write a number as `5`, or use to_number()."
            ) from None
        except (exceptions.JMESPathError, ValueError) as error:
            raise SourceError(f"{self.subject} cannot be evaluated: {error}") from None


def nodes_of(tree: Any) -> list[Any]:
    """Every node of a parsed expression, from the top."""
    nodes = [tree]
    for node in nodes:
        nodes += [child for child in node["children"] if isinstance(child, dict)]
    return nodes
