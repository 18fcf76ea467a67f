"""JMESPath from a query, with errors that name the field and never the data."""

from typing import Any

from jmespath import exceptions
from jmespath.functions import Functions
from jmespath.parser import Parser
from jmespath.visitor import Options, TreeInterpreter

from tfext.errors import SourceError, suggest

_SYNTAX = (
    "Write it like status.addresses[0].ip, with double quotes around names that hold dots or hyphens, "
    "single quotes around text, and backticks around numbers. Compare with ==."
)


class _Parser(Parser):
    # JMESPath reads !a.b as (!a).b, which is always null. Here ! takes the whole path.
    BINDING_POWER = Parser.BINDING_POWER | {"not": Parser.BINDING_POWER["eq"]}

    def __init__(self) -> None:
        super().__init__()
        self._CACHE: dict[str, Any] = {}  # a family may adapt the tree, so none is shared


class Expression:
    """`subject` begins its messages, as in 'Query field "items"'. `functions` may add to JMESPath's own."""

    def __init__(self, subject: str, text: str, functions: type[Functions] = Functions) -> None:
        self.subject, self.text = subject, text
        try:
            self.tree: Any = _Parser().parse(text).parsed
        except (exceptions.JMESPathError, RecursionError) as error:
            position = getattr(error, "lex_position", None) or getattr(error, "lexer_position", 0)
            raise SourceError(
                f"{subject} is not valid JMESPath at character {position + 1}.\n{_SYNTAX}"
            ) from None
        for node in nodes_of(self.tree):
            if node["type"] == "function_expression" and node["value"] not in functions.FUNCTION_TABLE:
                raise SourceError(
                    f"{subject} calls an unknown function. {suggest(node['value'], functions.FUNCTION_TABLE)}"
                )

    def search(self, value: Any, functions: Functions | None = None) -> Any:
        try:
            return self._interpreter(functions).visit(self.tree, value)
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

    def _interpreter(self, functions: Functions | None) -> TreeInterpreter:
        return TreeInterpreter(Options(custom_functions=functions))


def nodes_of(tree: Any) -> list[Any]:
    """Every node of a parsed expression, from the top."""
    nodes = [tree]
    for node in nodes:
        nodes += [child for child in node["children"] if isinstance(child, dict)]
    return nodes


def wrong_brackets(subject: str, kind: str, of_values: bool) -> SourceError:
    """For [ ] on what the API's model says is no list, or .* on what is no object."""
    return SourceError(
        f"{subject} uses {'.*' if of_values else '[ ]'} on a value of type {kind}, which gives nothing.\n"
        "Write LIST[] for a list, OBJECT.* for the values of an object, and OBJECT.KEY == 'text' to test one."
    )
