"""Notes in `Annotated` that restrict a field."""

import re


class Rule:
    """A test that a field's value must pass. Calling it raises ValueError, as a pydantic validator does."""

    expected: str

    def holds(self, value: object) -> bool:
        raise NotImplementedError

    def __call__(self, value: object) -> object:
        if value is not None and not self.holds(value):
            raise ValueError(f"expected {self.expected}")
        return value

    def __get_pydantic_core_schema__(self, annotation: object, handler: object) -> object:
        # Imported by name, or a build would take pydantic for a requirement of every Struct.
        schemas = __import__("pydantic_core").core_schema
        return schemas.no_info_after_validator_function(self, handler(annotation))  # type: ignore[operator]


class NotEmpty(Rule):
    """Marks a query field where "" is an error. Otherwise it means "not given", and the default applies."""

    expected = "text that is not empty"

    def holds(self, value: object) -> bool:
        return not isinstance(value, str) or bool(value.strip())


class Matches(Rule):
    def __init__(self, pattern: str, expected: str) -> None:
        self.pattern, self.expected = pattern, expected

    def holds(self, value: object) -> bool:
        return bool(re.fullmatch(self.pattern, str(value), re.ASCII))


class Between(Rule):
    def __init__(self, least: int, most: int) -> None:
        self.least, self.most, self.expected = least, most, f"a number from {least} to {most}"

    def holds(self, value: object) -> bool:
        return isinstance(value, int) and self.least <= value <= self.most
