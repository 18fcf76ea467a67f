"""The session that starts sooner behaves like botocore's own."""

import functools

import botocore.session
import pytest
from botocore.handlers import BUILTIN_HANDLERS
from botocore.utils import EVENT_ALIASES

from tfext.aws.client.quick_session import QuickSession


def test_every_event_has_the_handlers_that_botocore_gives_it():
    names = [f"before-call.{name}.List" for pair in EVENT_ALIASES.items() for name in pair]
    found = []
    for session in (QuickSession(), botocore.session.Session()):
        for name in names:
            session.register(name, named(name))
        handlers = session._original_handler._handlers
        events = [*names, *(entry[0] for entry in BUILTIN_HANDLERS)]
        found.append([[name_of(handler) for handler in handlers.prefix_search(event)] for event in events])
    assert found[0] == found[1]


def test_a_handler_under_a_former_service_name_hears_the_client():
    session, heard = QuickSession(), []
    client = session.create_client(
        "cloudwatch", "us-east-1", aws_access_key_id="a", aws_secret_access_key="b"
    )
    client.meta.events.register("asked.monitoring.ListMetrics", lambda **_: heard.append(True))
    client.meta.events.emit("asked.cloudwatch.ListMetrics")
    assert heard == [True]


@pytest.mark.parametrize("handler", [lambda request: None, functools.partial(lambda first, second: None, 1)])
def test_a_handler_that_takes_no_keywords_is_still_refused(handler):
    with pytest.raises(ValueError, match="must accept keyword"):
        QuickSession().register("before-call", handler)


def named(name):
    def handler(**_):
        pass

    handler.__name__ = name
    return handler


def name_of(handler):
    return getattr(handler, "__name__", type(handler).__name__)
