"""Runs the author's code in a second process, and alone holds Terraform's pipes.

A thread or a signal handler could not stop code that never releases the GIL. Another process can.
"""

import contextlib
import os
import signal
import sys
import threading
from collections.abc import Callable

from tfext import limits
from tfext.errors import SourceError, debugging, printable
from tfext.redaction import redact
from tfext.runtime.processes import Lifeline, kill_tree

_WORKER_VARIABLE = "TFEXT_WORKER"
_KEPT_OUTPUT = 64 * 1024
_DRAIN_SECONDS = 2
_THREAD_STACK = 512 * 1024  # by default each thread reserves `ulimit -s`, which may not fit in `ulimit -v`


class Finished:
    """How a worker ended: its exit status, its stdout, and the end of its stderr."""

    def __init__(self) -> None:
        self.status = 0
        self.stdout = bytearray()
        self.stderr = b""

    def describe_status(self) -> str:
        if self.status >= 0:
            return f"exited with status {self.status}"
        hint = ", perhaps for using too much memory" if self.status == -9 else ""
        return f"was killed by signal {-self.status} ({signal.strsignal(-self.status)}){hint}"


def supervise(
    work: Callable[[], object],
    query: bytes | None,
    seconds: float,
    setting: str,
    spares_background: bool = False,
) -> Finished:
    """`work` must end its process. Where forking is not safe, the command runs again and reads `query`.

    With `spares_background`, a worker that succeeds keeps the children that have let go of its streams, such as a tunnel.
    """
    if os.environ.pop(_WORKER_VARIABLE, None):
        work()
    stdout, worker_stdout = os.pipe()
    stderr, worker_stderr = os.pipe()
    can_fork = hasattr(os, "fork")
    if can_fork:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # an inherited SIG_IGN would discard the status
    # On macOS, a child that was forked without exec can crash in system libraries, such as the proxy look-up.
    if can_fork and os.uname().sysname != "Darwin":
        pid = os.fork()
        if pid == 0:
            os.setsid()
            os.dup2(worker_stdout, 1)
            os.dup2(worker_stderr, 2)
            for descriptor in (stdout, stderr, worker_stdout, worker_stderr):
                os.close(descriptor)
            work()
            os._exit(1)

        def wait() -> int:
            return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    else:
        pid, wait = _spawn(query, worker_stdout, worker_stderr)
    os.close(worker_stdout)
    os.close(worker_stderr)
    try:
        lifeline = Lifeline(pid) if can_fork else None
    except OSError:
        kill_tree(pid)
        raise

    finished, over = Finished(), threading.Event()

    def await_exit() -> None:
        finished.status = wait()
        over.set()

    threads: list[threading.Thread] = []
    is_spared = False
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    threading.stack_size(_THREAD_STACK)
    try:
        for task in (
            await_exit,
            lambda: _read_result(stdout, finished, over),
            lambda: _read_output(stderr, finished),
        ):
            threads.append(_start(task))
        in_time = over.wait(seconds)
        if spares_background and in_time and len(finished.stdout) <= limits.RESULT_BYTES:
            is_spared = finished.status == 0 and all(map(_ends_soon, threads))
    except KeyboardInterrupt:
        raise SourceError("Interrupted.") from None
    finally:
        if not is_spared:
            kill_tree(pid, search=not over.is_set() or len(finished.stdout) > limits.RESULT_BYTES)
        for thread in threads:
            thread.join(_DRAIN_SECONDS)  # a daemon that got away may hold the pipe for ever
        if lifeline:
            lifeline.release()
    if not in_time:
        raise limits.out_of_time(seconds, setting)
    if len(finished.stdout) > limits.RESULT_BYTES + 1024:
        raise limits.result_too_large()
    return finished


def _spawn(query: bytes | None, stdout: int, stderr: int) -> tuple[int, Callable[[], int]]:
    import subprocess

    child = subprocess.Popen(
        [sys.executable, *sys.orig_argv[1:]],
        stdin=None if query is None else subprocess.PIPE,
        stdout=stdout,
        stderr=stderr,
        env={**os.environ, _WORKER_VARIABLE: "1"},
        start_new_session=True,
    )

    def wait() -> int:
        child.communicate(query)
        return child.returncode

    return child.pid, wait


def _start(task: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=task, daemon=True)
    try:
        thread.start()
    except RuntimeError:
        raise limits.out_of_resources() from None
    return thread


def _ends_soon(thread: threading.Thread) -> bool:
    thread.join(_DRAIN_SECONDS / 2)
    return not thread.is_alive()


def _read_result(descriptor: int, finished: Finished, over: threading.Event) -> None:
    while chunk := os.read(descriptor, limits.MIB):
        finished.stdout += chunk
        if len(finished.stdout) > limits.RESULT_BYTES + 1024:
            over.set()
            return


def _read_output(descriptor: int, finished: Finished) -> None:
    show = debugging() or "TFEXT_SHOW_OUTPUT" in os.environ
    pending = b""
    while chunk := os.read(descriptor, _KEPT_OUTPUT):
        finished.stderr = (finished.stderr + chunk)[-_KEPT_OUTPUT:]
        if show:
            # Whole lines only, or a secret could be split and go unrecognised.
            lines, _, pending = (pending + chunk).rpartition(b"\n")
            if len(pending) > limits.MIB:
                lines, pending = lines + pending, b""
            _show(lines)
    _show(pending)


def _show(output: bytes) -> None:
    if output:
        lines = redact(output.decode(errors="replace")).split("\n")
        with contextlib.suppress(OSError):
            write_all(2, "".join(printable(line.rstrip("\r").expandtabs()) + "\n" for line in lines).encode())


def write_all(descriptor: int, data: bytes | bytearray | memoryview) -> None:
    with open(descriptor, "wb", closefd=False) as stream:
        stream.write(data)
