"""The thread on which the library is called.

Python handles a signal only between its own instructions, so a thread that is inside the library
would never see Ctrl-C. The caller waits instead, and cancels the work if it is interrupted. A
thread of our own also keeps OpenMP's team away from the caller's, where it would not survive fork.
"""

import inspect
import logging
import os
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from typing import Any, Protocol

from ._errors import ArgumentError, Error, SkyweftWarning
from ._library import LOG_INFO, LOG_WARNING, LogCallback, ProgressCallback, text_of

logger = logging.getLogger("skyweft")

Progress = Callable[[str, float, float], object]


class Resource(Protocol):
    """What the library holds for a worker. Only `cancel` is called from other threads."""

    def cancel(self) -> None: ...
    def resume(self) -> None: ...
    def destroy(self) -> None: ...


@dataclass
class _Call:
    work: Callable[[], object]
    failure: BaseException | None = None
    warnings: SimpleQueue[str | None] = field(default_factory=SimpleQueue)  # None ends them
    finished: threading.Event = field(default_factory=threading.Event)

    def next_warning(self) -> str | None:
        """Wakes now and then: a signal just before the wait, or to another thread, would not."""
        while True:
            with suppress(Empty):
                return self.warnings.get(timeout=0.1)


def warn(message: str) -> None:
    """Blames the first caller outside this package."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, SkyweftWarning, stacklevel=level)


class Worker:
    """Does one call at a time, and destroys its resource when it is closed."""

    def __init__(self, resource: Resource, echo: bool = False) -> None:
        self.log_callback = LogCallback(lambda _user, level, line: self._hear(level, text_of(line)))
        self._resource = resource
        self._echo = echo
        self._process = os.getpid()
        self._turn = threading.Lock()  # held by the caller that is being served
        self._alive = threading.Lock()  # keeps cancelling apart from destroying
        self._closed = self._destroyed = False
        self._calls: SimpleQueue[_Call | None] = SimpleQueue()
        self._current = self._latest = _Call(lambda: None)  # being done, and asked for
        self._thread = threading.Thread(target=self._serve, name="skyweft", daemon=True)
        self._thread.start()

    def call(self, work: Callable[[], object]) -> None:
        if os.getpid() != self._process:
            raise Error("a plan cannot be used after a fork: make it in the process that uses it")
        with self._turn:
            if self._closed:
                raise ArgumentError("the plan is closed")
            call = self._latest = _Call(work)
            self._calls.put(call)
            try:
                while (warning := call.next_warning()) is not None:
                    warn(warning)
            except BaseException as interruption:
                self._fail(call, interruption)
                # A second Ctrl-C ends this wait. The work keeps its own arrays alive.
                call.finished.wait()
                call.failure = interruption
        try:
            if call.failure:
                raise call.failure
        finally:
            call.failure = None  # its traceback would keep the plan and the arrays alive

    def shield(self, callback: Callable[[], object]) -> None:
        """Runs a callback for the library. An exception stops the call, and is raised by it."""
        if self._current.failure:
            return
        try:
            callback()
        except BaseException as error:
            self._fail(self._current, error)

    def progress_callback(self, progress: Progress | None) -> Any:
        if progress is None:
            return ProgressCallback()
        return ProgressCallback(
            lambda _user, stage, *done: self.shield(lambda: progress(text_of(stage), *done))
        )

    def warn_caller(self, message: str) -> None:
        """From a callback: the warning is raised on the thread that is waiting for the call."""
        self._current.warnings.put(message)

    def close(self, last_work: Callable[[], object] | None = None) -> None:
        """Waits for a call in progress. The garbage collector may do this on any thread."""
        if os.getpid() != self._process:
            return
        try:
            if last_work and not self._closed:
                with suppress(ArgumentError):  # another thread closed it first
                    self.call(last_work)
        finally:
            with self._turn:
                self._closed = True
                self._calls.put(None)
            abandoned = not self._latest.finished.is_set()
            if not abandoned and threading.current_thread() is not self._thread:
                self._thread.join()

    def _fail(self, call: _Call, error: BaseException) -> None:
        call.failure = call.failure or error
        with self._alive:
            if not self._destroyed:
                self._resource.cancel()

    def _hear(self, level: int, message: str) -> None:
        if level == LOG_WARNING:
            self.warn_caller(message)
        elif self._echo:
            self.shield(lambda: print(message))
        else:
            severity = logging.INFO if level == LOG_INFO else logging.DEBUG
            self.shield(lambda: logger.log(severity, "%s", message))

    def _serve(self) -> None:
        while call := self._calls.get():
            self._current = call
            self._perform(call)
        with self._alive:
            self._destroyed = True
        self._resource.destroy()

    def _perform(self, call: _Call) -> None:
        try:
            self._resource.resume()
            if not call.failure:
                call.work()
        except BaseException as error:
            call.failure = call.failure or error
        call.work = lambda: None  # lets go of the caller's arrays
        call.finished.set()
        call.warnings.put(None)
