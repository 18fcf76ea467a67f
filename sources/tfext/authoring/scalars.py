"""The single values that a Struct's field can hold, and how each is read from a query."""

import datetime
import math
import os
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any, NamedTuple

from tfext.protocol.wire import MOST_DIGITS

_BOOLS = dict.fromkeys(["true", "t", "yes", "y", "on", "1"], True) | dict.fromkeys(
    ["false", "f", "no", "n", "off", "0"], False
)
# Pythons differ in what fromisoformat() takes, and a query must mean the same on every runner.
_DATE = r"\d{4}-\d\d-\d\d"
_TIME = r"((?!24)\d\d:\d\d)(?:(:\d\d)(?:[.,](\d+))?)?(?:([Zz])|([+-]\d\d):?(\d\d))?"


class Scalar(NamedTuple):
    in_query: str  # what to write, in words
    fits: Callable[[Any], bool]
    convert: Callable[[Any], Any]  # from text or a JSON value; raises ValueError


def scalar_for(cls: type) -> Scalar | None:
    if cls in _SCALARS:
        return _SCALARS[cls]
    # By module, because testing for these classes would import them.
    if cls.__module__ in ("uuid", "ipaddress") or (issubclass(cls, os.PathLike) and cls is not os.PathLike):
        return Scalar(f"a valid {cls.__name__}", _instance_of(cls), lambda value: cls(_text(value)))
    return None


def _instance_of(kinds: Any, but_not: Any = ()) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, kinds) and not isinstance(value, but_not)


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError
    return value


def _bool(value: object) -> bool:
    text = value.lower() if isinstance(value, str) else str(_int(value))
    if text not in _BOOLS:
        raise ValueError
    return _BOOLS[text]


def _decimal(value: object) -> Decimal:
    if not isinstance(value, str | int | float | Decimal) or not str(value).isascii():
        raise ValueError
    number = Decimal(repr(value) if isinstance(value, float) else value)
    if not number.is_finite() or number.adjusted() > MOST_DIGITS:
        raise ValueError
    return number


def _int(value: object) -> int:
    if isinstance(value, str) and not re.fullmatch(r"\s*[+-]?[0-9]+(_[0-9]+)*(\.0+)?\s*", value):
        raise ValueError
    if (number := _decimal(value)) != int(number):
        raise ValueError
    return int(number)


def _float(value: object) -> float:
    _decimal(value)
    if not math.isfinite(number := float(value)):  # type: ignore[arg-type]
        raise ValueError
    return number


def _iso_time(text: str) -> str:
    if not (found := re.fullmatch(_TIME, text, re.ASCII)):
        raise ValueError
    minute, second, fraction, utc, offset_hours, offset_minutes = found.groups("")
    offset = "+00:00" if utc else offset_hours and f"{offset_hours}:{offset_minutes}"
    return f"{minute}{second or ':00'}.{fraction[:6]:0<6}{offset}"


def _date(value: object) -> datetime.date:
    if not re.fullmatch(_DATE, text := _text(value), re.ASCII):
        raise ValueError
    return datetime.date.fromisoformat(text)


def _datetime(value: object) -> datetime.datetime:
    day, time = _text(value)[:10], _text(value)[10:] or "T00:00"
    if time[0] not in "Tt ":
        raise ValueError
    return datetime.datetime.fromisoformat(f"{_date(day)}T{_iso_time(time[1:])}")


_SCALARS = {
    str: Scalar("text", _instance_of(str), _text),
    bool: Scalar("true or false", _instance_of(bool), _bool),
    int: Scalar("a whole number", _instance_of(int, bool), _int),
    float: Scalar("a number", _instance_of((int, float), bool), _float),
    Decimal: Scalar("a number", _instance_of(Decimal), _decimal),
    datetime.date: Scalar("a date, like 2030-01-31", _instance_of(datetime.date, datetime.datetime), _date),
    datetime.datetime: Scalar(
        "a time, like 2030-01-31T12:00:00Z", _instance_of(datetime.datetime), _datetime
    ),
    datetime.time: Scalar(
        "a time of day, like 12:00:00",
        _instance_of(datetime.time),
        lambda value: datetime.time.fromisoformat(_iso_time(_text(value))),
    ),
}
