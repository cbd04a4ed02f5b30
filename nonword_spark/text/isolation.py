"""Run a function in a child process, so that a crash in native code costs one call."""

import multiprocessing
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, Generic, TypeVar

Result = TypeVar("Result")


class CrashError(RuntimeError):
    """The child process ended during a call."""


class Isolated(Generic[Result]):
    """The child starts on the first call and after each crash. It ends on `close`, or with its parent."""

    def __init__(self, function: Callable[..., Result]) -> None:
        self._function = function
        self._pipe: Connection | None = None

    def __call__(self, *arguments: Any) -> Result:
        pipe = self._pipe or self._start()
        try:
            pipe.send(arguments)
            result = pipe.recv()
        except (EOFError, OSError) as error:
            self.close()
            raise CrashError(f"exit status {self._child.exitcode}") from error
        if isinstance(result, Exception):
            raise result
        return result

    def _start(self) -> Connection:
        context = multiprocessing.get_context("spawn")
        pipe, far_end = context.Pipe()
        self._child = context.Process(target=_serve, args=(self._function, far_end), daemon=True)
        self._child.start()
        far_end.close()
        # A child that cannot even start is the machine's fault: that error must not be laid on a page.
        pipe.recv()
        self._pipe = pipe
        return pipe

    def close(self) -> None:
        if self._pipe:
            self._pipe.close()
            self._pipe = None
            self._child.join()


def _serve(function: Callable[..., Any], pipe: Connection) -> None:
    with suppress(EOFError, ConnectionError):
        pipe.send("ready")
        while True:
            arguments = pipe.recv()
            try:
                pipe.send(function(*arguments))
            except Exception as error:
                pipe.send(error)
