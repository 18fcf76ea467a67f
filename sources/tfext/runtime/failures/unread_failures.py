"""Notices work that failed in a thread, a future, a task or a process, and whose failure nobody read.

Python at most prints such an exception, and the result would lack that worker's keys.
"""

import contextlib
import functools
import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator

from tfext.errors import SourceError
from tfext.runtime.after_import import after_import
from tfext.runtime.failures.explain import explain
from tfext.runtime.failures.forked_children import ForkedChildren

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_READ = "_tfext_read"  # set on a worker once the author has seen its outcome, or has given it up
_STATUS = "_tfext_status"  # of a process that had failed when it was closed
_failed: "list[tuple[object, str, BaseException]]" = []  # the worker, what it was, and its exception
_processes: "list[Any]" = []
_refusals: list[str] = []
_to_parent = _from_children = ""  # the file that carries a refusal, in the process at either end
_loops: set[int] = set()  # the event loops that ran
_watched: set[str] = set()
_children = ForkedChildren()


@contextlib.contextmanager
def failing_on_unread() -> Iterator[None]:
    """Raises SourceError at the end of the block, if a worker in it failed unnoticed."""
    hooks = threading.excepthook, sys.unraisablehook
    watch()
    try:
        yield
        failure = first_unread()
    except Exception as error:
        # A refusal that was caught is the likely cause, and names the fix.
        if isinstance(error, SourceError) or not (failure := first_refusal()):
            raise
    finally:
        threading.excepthook, sys.unraisablehook = hooks
        _failed.clear()
        _processes.clear()
        _loops.clear()
    if failure:
        raise SourceError(failure)


def watch(*, threads_may_exit: bool = False) -> None:
    """Starts to record failures. With `threads_may_exit`, sys.exit(0) in a thread is none."""
    _watch_threads(threads_may_exit)
    _failed.clear()
    _children.start_listening()
    for name in _WATCHERS:
        after_import(name, _watch_module)


def fail_even_if_caught(message: str) -> SourceError:
    """An error to raise where the archive cannot do what the program asks. Catching it does not save the run."""
    _refusals.append(message)
    _children.report(message, lambda: message)
    if _to_parent:
        with contextlib.suppress(OSError), open(_to_parent, "x", encoding="utf-8") as file:
            file.write(message)
    return SourceError(message)


def share_refusals(path: str, in_child: bool) -> None:
    """A refusal in a child Python fails the run too, even if the program ignores that child's status."""
    global _to_parent, _from_children
    if in_child:
        _to_parent = path
    else:
        _from_children = path
        with contextlib.suppress(OSError):
            os.remove(path)


def first_refusal() -> str | None:
    if _refusals:
        return _refusals[0]
    if _from_children:
        with contextlib.suppress(OSError), open(_from_children, encoding="utf-8") as file:
            return (
                file.read() or "A child looked for something that is not in the archive. Add it to include."
            )
    return None


def first_unread() -> str | None:
    """The message for the first failure that nobody has read."""
    if refusal := first_refusal():
        return refusal
    if _loops:
        _collect_tasks()
    for worker, kind, error in _failed:
        if not getattr(worker, _READ, False):
            return _describe(kind, error)
    for process in _processes:
        if getattr(process, _READ, False):
            continue
        status = getattr(process, _STATUS, None) or process.exitcode
        if status and not (process.daemon and status == -signal.SIGTERM):  # Python ends daemons so
            return (
                f"The process {process.name} ended with status {status}, and nothing read it, so the result could "
                "be incomplete.\nCheck its exitcode. TFEXT_DEBUG=1 shows its traceback."
            )
    return _children.first_failure()


def _describe(kind: str, error: BaseException) -> str:
    return (
        f"{explain(error)}\nThis ended {kind}, and nothing read it, so the result could be incomplete.\n"
        "Read each worker's result, or catch the exception in the worker."
    )


def _watch_threads(may_exit: bool) -> None:
    def thread_ended(ended: "Any") -> None:
        if not (may_exit and isinstance(ended.exc_value, SystemExit) and not ended.exc_value.code):
            _record(None, "a thread", ended.exc_value or ended.exc_type())

    def unraisable(ended: "Any", usual: "Any" = sys.unraisablehook) -> None:
        (thread_ended if "in thread started by" in (ended.err_msg or "") else usual)(ended)

    threading.excepthook, sys.unraisablehook = thread_ended, unraisable


def _before(owner: "Any", name: str, action: Callable[..., object]) -> None:
    """Makes a method call `action` first, with the same arguments."""
    method = getattr(owner, name)

    @functools.wraps(method)
    def watched(*arguments: object, **keywords: object) -> object:
        action(*arguments, **keywords)
        return method(*arguments, **keywords)

    setattr(owner, name, watched)


def _record(worker: object, kind: str, error: BaseException) -> None:
    if not getattr(worker, _READ, False):
        _failed.append((worker, kind, error))
        _children.report(worker, lambda: _describe(kind, error))


def _mark_read(worker: object, *_: object, **__: object) -> None:
    setattr(worker, _READ, True)
    _children.retract(worker)


def _is_only_tidying_up(worker: "Any", depth: int) -> bool:
    """Whether the author cancels a worker that has ended. A library, or a handler of one failure, means to drop the rest."""
    frame, handled = sys._getframe(depth + 1), sys.exc_info()[1]
    package = frame.f_globals.get("__name__", "").partition(".")[0]
    is_author = package not in sys.stdlib_module_names and "site-packages" not in frame.f_code.co_filename
    return is_author and worker.done() and (handled is None or type(handled).__name__ == "TimeoutError")


def _watch_futures(module: "Any") -> None:
    future = module.Future

    add_callback = future.add_done_callback

    def asked(self: object, timeout: object = None) -> None:
        if sys._getframe(2).f_globals is not vars(module):  # wait() looks at exceptions without showing them
            _mark_read(self)

    def add_done_callback(self: object, fn: Callable[[object], object]) -> None:
        def watched(done: object) -> None:
            try:
                fn(done)
            except Exception as error:  # the module would only log it
                _record(None, "a future's callback", error)
                if not _is_watching():
                    raise

        add_callback(self, watched)

    def cancelled(self: "Any") -> None:
        # map() cancels the rest when one of its exceptions reaches the author, but also when it is dropped.
        if not (isinstance(sys.exc_info()[1], GeneratorExit) or _is_only_tidying_up(self, 2)):
            _mark_read(self)

    future.add_done_callback = add_done_callback
    _before(future, "result", _mark_read)
    _before(future, "exception", asked)
    if hasattr(future, "_get_snapshot"):  # from Python 3.15 on, asyncio takes over an outcome with it
        _before(future, "_get_snapshot", _mark_read)
    _before(future, "cancel", cancelled)
    _before(future, "set_exception", lambda self, exception: _record(self, "a future", exception))


def _watch_pools(module: "Any") -> None:
    def finished(self: object, _: int, outcome: "tuple[bool, Any]") -> None:
        if not outcome[0] and not getattr(self, "_error_callback", None):
            _record(self, "a pool's job", outcome[1])

    def reading(method: Callable[..., object]) -> Callable[..., object]:
        @functools.wraps(method)
        def read(self: object, timeout: float | None = None) -> object:
            try:
                return method(self, timeout)
            except BaseException as error:
                if any(error is failure for _, _, failure in _failed):
                    _mark_read(self)
                raise

        return read

    for result in (module.ApplyResult, module.MapResult, module.IMapIterator, module.IMapUnorderedIterator):
        _before(result, "_set", finished)
    _before(module.ApplyResult, "successful", _mark_read)
    module.ApplyResult.get = reading(module.ApplyResult.get)
    module.IMapIterator.next = module.IMapIterator.__next__ = reading(module.IMapIterator.next)


def _watch_processes(module: "Any") -> None:
    process, exitcode = module.BaseProcess, module.BaseProcess.exitcode.fget

    def read_exitcode(self: object) -> object:
        if (status := exitcode(self)) is not None:
            _mark_read(self)
        return status

    def started(self: object) -> None:
        # A pool looks after its own processes, and may end them.
        if not sys._getframe(2).f_globals["__name__"].startswith(("multiprocessing.", "concurrent.")):
            _processes.append(self)

    def ended(self: "Any") -> None:
        if not self._closed and (status := exitcode(self)):  # it had failed by itself
            setattr(self, _STATUS, status)
        else:
            _mark_read(self)

    process.exitcode = property(read_exitcode)
    _before(process, "start", started)
    for name in ("terminate", "kill", "close"):
        _before(process, name, ended)


def _watch_tasks(module: "Any") -> None:
    log, usual_task = module.BaseEventLoop.default_exception_handler, module.tasks.Task

    def unhandled(loop: object, context: "dict[str, Any]") -> None:
        # Python 3.14 reports a shielded task as soon as it fails, though the author may still read it.
        is_early = "shielded future" in context.get("message", "")
        if context.get("exception") and context.keys() & {"future", "task", "handle"} and not is_early:
            _record_task(context["exception"])
            if _is_watching():  # the run's own message replaces the traceback
                return
        log(loop, context)

    class LikeUsualTask(type):
        def __instancecheck__(cls, thing: object) -> bool:
            return isinstance(thing, usual_task) if cls is Task else super().__instancecheck__(thing)

    class Task(usual_task, metaclass=LikeUsualTask):  # type: ignore[misc,valid-type]
        """asyncio takes both of these calls for a reading of the task's exception."""

        def cancel(self, *arguments: object, **keywords: object) -> object:
            return False if _is_only_tidying_up(self, 1) else super().cancel(*arguments, **keywords)

        def exception(self) -> object:
            is_only_waited_for = sys._getframe(1).f_code.co_name == "_on_completion"
            return self._exception if is_only_waited_for else super().exception()

    module.tasks.Task = Task
    module.BaseEventLoop.default_exception_handler = unhandled
    _before(module.BaseEventLoop, "run_forever", lambda loop: _loops.add(id(loop)))


def _record_task(error: BaseException) -> None:
    if type(error).__name__ != "CancelledError":  # a gather that was cancelled holds one
        _record(None, "an asyncio task", error)


def _is_watching() -> bool:
    """The methods stay wrapped after a run in a test's process, but the hook is put back."""
    return threading.excepthook.__module__ == __name__


def _collect_tasks() -> None:
    """asyncio reports a task's unread exception only when the task is freed."""
    future, stream = (
        getattr(sys.modules["asyncio"], name, ()) for name in ("Future", "StreamReaderProtocol")
    )
    gc.unfreeze()
    things = [thing for thing in gc.get_objects() if issubclass(type(thing), (future, stream))]
    # A stream keeps a second copy of the error that its reader got.
    copies = {id(getattr(thing, "_closed", None)) for thing in things}
    for thing in things:
        if getattr(thing, "_log_traceback", False) and id(thing) not in copies:
            _record_task(thing.exception())


_WATCHERS = {
    "concurrent.futures._base": _watch_futures,
    "multiprocessing.pool": _watch_pools,
    "multiprocessing.process": _watch_processes,
    "asyncio.base_events": _watch_tasks,
}


def _watch_module(module: "Any") -> None:
    if module.__name__ in _WATCHERS.keys() - _watched:
        _watched.add(module.__name__)
        _WATCHERS[module.__name__](module)
