"""Runs a plain script unchanged, as `__main__`, and checks what it prints. Needs no pydantic."""

import atexit
import os
import sys
from collections.abc import Callable

from tfext import limits
from tfext.errors import MAX_LINES, SourceError, debugging
from tfext.protocol import check_output
from tfext.runtime import unread_failures, worker
from tfext.runtime.failures import explain
from tfext.runtime.loading import add_site_builtins
from tfext.runtime.supervisor import supervise, write_all

TIMEOUT_VARIABLE = "TFEXT_TIMEOUT_SECONDS"


def answer(path: str, arguments: list[str]) -> bytearray:
    seconds = limits.parse_timeout(os.environ.get(TIMEOUT_VARIABLE), TIMEOUT_VARIABLE)

    def work() -> None:
        sys.stdout, sys.stderr = (
            worker.text_stream(1, "surrogateescape"),
            worker.text_stream(2, "backslashreplace"),
        )
        check = _fail_at_exit_on_unread()
        try:
            run_as_main(path, arguments)
        except Exception as error:
            print(explain(error), file=sys.stderr)
            atexit.unregister(check)
            worker.leave_threads_behind(1)
            raise SystemExit(1) from None
        raise SystemExit(0)

    finished = supervise(work, None, seconds, TIMEOUT_VARIABLE)
    if finished.status:
        # For a script, stderr is how it explains a failure.
        already_shown = debugging() or "TFEXT_SHOW_OUTPUT" in os.environ
        said = [] if already_shown else finished.stderr.decode(errors="replace").strip().splitlines()
        raise SourceError("\n".join([f"The script {finished.describe_status()}.", *said[1 - MAX_LINES :]]))
    if problems := check_output.problems(bytes(finished.stdout)):
        raise SourceError("\n".join(problems))
    return finished.stdout


def _fail_at_exit_on_unread() -> Callable[[], None]:
    """Registers a check for failed workers, and returns it. It runs after the script's threads and atexit handlers."""
    pid, leave = os.getpid(), os._exit

    def check() -> None:
        if os.getpid() == pid and (failure := unread_failures.first_unread()):
            write_all(2, f"{failure}\n".encode(errors="backslashreplace"))
            leave(1)

    def check_and_leave(status: int) -> None:
        if not status:
            check()
        leave(status)

    unread_failures.watch(threads_may_exit=True)
    atexit.register(check)
    os._exit = check_and_leave  # type: ignore[assignment]
    return check


def run_as_main(path: str, arguments: list[str]) -> None:
    """As `python path` would. runpy would put the old `__main__` back while threads still use the new."""
    add_site_builtins()
    sys.argv[:] = [path, *arguments]
    sys.path.insert(0, os.path.dirname(path))
    if sys.stdin:
        sys.stdin.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    main = sys.modules["__main__"] = type(sys)("__main__")
    main.__file__ = path
    with open(path, "rb") as file:
        code = compile(file.read(), path, "exec")
    exec(code, vars(main))
