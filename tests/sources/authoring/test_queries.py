import enum
import json
from typing import Literal

import pytest
from pydantic import BaseModel, Field, create_model, field_validator

from tfext import Query, SourceError, source
from tfext.protocol import wire
from tfext.testing import run


class Size(enum.Enum):
    SMALL = "small"
    LARGE = "large"


class Window(BaseModel):
    start: int
    end: int = 24


class Options(Query):
    name: str = "default"
    count: int = 1
    ratio: float | None = None
    on: bool = False
    size: Size = Size.SMALL
    level: Literal[1, 2] = 1
    names: list[str] = []
    ports: list[int] = []
    labels: dict[str, str] = {}
    window: Window | None = None
    from_: str = Field("", alias="from")
    code: str = ""

    @field_validator("code")
    @classmethod
    def _known(cls, code):
        raise ValueError(f"{code} is not a known code")


@source
def echo(query: Options):
    return {"query": query}


@pytest.mark.parametrize(
    ("field", "text", "value"),
    [
        ("name", " [a,b] ", " [a,b] "),
        ("name", "", "default"),
        ("count", "42", 42),
        ("count", "", 1),
        ("ratio", "0.5", 0.5),
        ("on", "true", True),
        ("size", "large", "large"),
        ("level", "2", 2),
        ("names", "a, b,c", ["a", "b", "c"]),
        ("names", '["a,b", 1.10, true]', ["a,b", "1.10", "true"]),
        ("ports", "80,443", [80, 443]),
        ("labels", '{"team": "web", "tier": 1}', {"team": "web", "tier": "1"}),
        ("window", '{"start": 3, "end": null}', {"start": 3, "end": 24}),
        ("from", "x", "x"),
    ],
)
def test_text_is_converted_to_the_declared_type(field, text, value):
    assert json.loads(run(echo, **{field: text})["query"])[field] == value


@pytest.mark.parametrize(
    ("field", "text", "accepts"),
    [
        ("count", "hunter2", "a whole number"),
        ("ratio", "hunter2", "a number"),
        ("ratio", "nan", "a number"),
        ("on", "hunter2", "true or false"),
        ("size", "hunter2", "one of small, large"),
        ("ports", "80,hunter2", "element 2"),
        ("names", '["hunter2"', "JSON list"),
        ("labels", "key=hunter2", "JSON object"),
        ("labels", '{"a": "hunter2", "a": "b"}', "twice"),
        ("labels", '{"a":' * 70 + '"hunter2"' + "}" * 70, "64 levels"),
        ("window", '{"start": "hunter2"}', '"start"'),
        ("code", "hunter2", "not a known code"),
        ("timeout_seconds", "hunter2", "number of seconds"),
        ("timeout_seconds", "0", "above 0"),
    ],
)
def test_errors_name_the_field_and_never_the_value(field, text, accepts):
    with pytest.raises(SourceError, match=f'"{field}".*{accepts}') as caught:
        run(echo, **{field: text})
    assert "hunter2" not in str(caught.value)


def test_an_unknown_field_gets_the_nearest_name():
    with pytest.raises(SourceError, match='"lables". Did you mean "labels"'):
        run(echo, lables="{}")


def test_only_enumerators_take_key_field():
    with pytest.raises(SourceError, match='Unknown query field "key_field"'):
        run(echo, key_field="name")


def test_a_required_field_must_be_given():
    class Needy(Query):
        app: str

    @source
    def needy(query: Needy):
        return {"app": query.app}

    assert run(needy, app="") == {"app": ""}
    with pytest.raises(SourceError, match='"app" is required'):
        run(needy)


@pytest.mark.parametrize(
    "name",
    ["timeout_seconds", "key_field", "value_field", "python", "min_items", "required_keys", "tfext_later"],
)
def test_shared_names_cannot_be_declared(name):
    with pytest.raises(SourceError, match=f'"{name}".*reserves'):
        create_model("Greedy", __base__=Query, **{name: (str, "")})


def test_a_query_parameter_needs_its_annotation():
    with pytest.raises(SourceError, match="subclass of tfext.Query"):
        run(source(name="bare")(lambda query: {}))


def test_a_name_comes_from_the_function_or_the_argument():
    @source
    def two_words():
        return {}

    assert (two_words.name, source(name="other")(lambda: {"a": 1}).name) == ("two-words", "other")
    with pytest.raises(SourceError, match="cannot name a source"):
        source(name="../up")(two_words.function)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"[]", "JSON object"),
        (b'{"a": hunter2}', "line 1, column 7"),
        (b'{"a": "\xff"}', "not UTF-8 at byte 7"),
        (b'{"a": NaN}', "NaN is not JSON"),
        (b"[" * 100_000, "64 levels"),
        (b" " * (16 * 2**20 + 1), "16 MiB"),
    ],
    ids=lambda value: (
        value if isinstance(value, str) else "data"
    ),  # Windows limits the length of a test's name
)
def test_an_unreadable_query_is_refused(data, cause):
    with pytest.raises(SourceError, match=cause):
        wire.read_query(data)
