"""`tfext run --pdb`: the source in this very process, with the terminal and no deadline."""

import contextlib
import io
import pdb
import sys
import traceback
from bdb import BdbQuit
from pathlib import Path

from tfext.errors import SourceError
from tfext.protocol import check_output, wire
from tfext.redaction import redact
from tfext.runtime import script
from tfext.runtime.entry import run_here


def debug(location: str, arguments: list[str], is_script: bool, exchange: Path) -> None:
    """`exchange` holds the query, and afterwards the result."""
    query = exchange.read_bytes()
    terminal = sys.stdin

    def debugger() -> pdb.Pdb:
        return pdb.Pdb(stdin=terminal, stdout=sys.stderr) if is_script else pdb.Pdb()

    sys.breakpointhook = lambda: debugger().set_trace(sys._getframe(1))  # type: ignore[misc]
    try:
        with contextlib.redirect_stdout(sys.stderr if not sys.stdout.isatty() else sys.stdout):
            try:
                if is_script:
                    output = _run_script(location, arguments, query)
                else:
                    output = run_here(location, next(iter(arguments), None), wire.read_query(query))
            except BdbQuit:
                raise
            except (Exception, SystemExit) as error:
                sys.stderr.write(redact(traceback.format_exc()))
                session = debugger()
                session.reset()
                session.interaction(None, error.__traceback__)
                raise SourceError("It failed, as shown above.") from None
    except BdbQuit:
        raise SourceError("Stopped in the debugger.") from None
    if problems := check_output.problems(output):
        raise SourceError("\n".join(problems))
    exchange.write_bytes(output)


def _run_script(path: str, arguments: list[str], query: bytes) -> bytes:
    printed = io.BytesIO()
    sys.stdin = io.TextIOWrapper(io.BytesIO(query))
    stdout = io.TextIOWrapper(printed, encoding="utf-8", write_through=True)
    with contextlib.redirect_stdout(stdout):
        try:
            script.run_as_main(path, arguments)
        except SystemExit as stop:
            if stop.code:
                raise
    return printed.getvalue()
