"""Lets a caller watch long work without a callback being passed through every layer."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Callback = Callable[[str, int, int], object]

_callback: ContextVar[Callback | None] = ContextVar("progress_callback", default=None)


@contextmanager
def reporting(callback: Callback | None) -> Iterator[None]:
    """Inside this block, long work calls ``callback(task, done, total)`` on the calling thread."""
    token = _callback.set(callback)
    try:
        yield
    finally:
        _callback.reset(token)


def report(task: str, done: int, total: int) -> None:
    """Tell whoever is watching that `done` of `total` parts of `task` are finished."""
    if callback := _callback.get():
        callback(task, done, total)
