"""What Terraform runs, once the launcher has put the right packages on the path."""

import os
import sys
from collections.abc import Callable, Mapping

from tfext import limits, wire, worker
from tfext.errors import SourceError, TfextError, tidy
from tfext.loading import choose, load_sources
from tfext.supervisor import WORKER_VARIABLE, supervise, write_all

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def run_archive(archive: str, manifest: "dict[str, Any]", entry: str) -> None:
    """`entry` is the folder that the archive was unpacked into."""
    sources = {source["name"]: source for source in manifest["sources"]}
    arguments = sys.argv[1:]

    def run() -> None:
        name = choose(list(sources), arguments[0] if arguments else None)
        if len(arguments) > 1:
            raise SourceError("The only argument is the source's name. Put everything else in query.")
        finish(name, lambda: serve(locate(sources[name], entry), name))

    finish(os.path.basename(archive), run)


def locate(source: "dict[str, Any]", entry: str) -> str:
    return os.path.join(entry, source["file"]) if source["file"] else str(source["module"])


def serve(location: str, name: str | None) -> None:
    """Answer the query on stdin with the source `name` of a file or module."""
    data = sys.stdin.buffer.read(limits.QUERY_BYTES + 1) if sys.stdin else b""
    query = wire.read_query(data)
    seconds = limits.parse_timeout(query.get("timeout_seconds"), 'Query field "timeout_seconds"')
    limits.set_deadline(seconds)

    def work() -> None:
        worker.work(lambda: run_here(location, name, query), authored=location.endswith(".py"))

    if os.environ.pop(WORKER_VARIABLE, None):
        work()
    write_all(1, worker.outcome(supervise(work, data, seconds, "timeout_seconds in the query")))
    write_all(1, b"\n")


def run_here(location: str, name: str | None, query: Mapping[str, str]) -> bytes:
    sources = load_sources(location)
    from tfext.protocol import evaluate

    return evaluate(sources[choose(list(sources), name)], query)


def finish(label: str, action: Callable[[], None]) -> None:
    """The boundary: exits 0 after `action`, or 1 with one short message."""
    try:
        try:
            action()
        except KeyboardInterrupt:
            raise SourceError("Interrupted.") from None
        except OSError as error:
            raise SourceError(f"Cannot run here: {error}") from None
    except TfextError as error:
        write_all(2, (tidy(f"{label}: {error}") + "\n").encode())
        os._exit(1)
    os._exit(0)
