import threading

import pytest

from tfext import SourceError
from tfext.listing.parallel import in_parallel


@pytest.mark.parametrize("available", [0, 1, 3])
def test_it_goes_on_with_the_threads_that_it_got(monkeypatch, available):
    started, start = [], threading.Thread.start

    def limited(thread):
        if len(started) == available:
            raise RuntimeError("can't start new thread")
        started.append(start(thread))

    monkeypatch.setattr(threading.Thread, "start", limited)
    assert list(in_parallel(str, range(20), 8, threading.Event())) == list(map(str, range(20)))


def test_running_out_of_memory_names_concurrency():
    with pytest.raises(SourceError, match="Lower concurrency"):
        list(in_parallel(bytes, [2**60, 1], 2, threading.Event()))
