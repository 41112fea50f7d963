"""Runs serial kernels on a thread pool, with results that do not depend on the number of threads."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

T = TypeVar("T")


class _Shared:
    """What all callers in a process share. A forked child has none of its threads, so it starts anew."""

    def __init__(self) -> None:
        self.pool = ThreadPoolExecutor(max(32, os.cpu_count() or 1), thread_name_prefix="somkit")
        self.lock = threading.Lock()
        self.n_blas_holders = 0
        self.blas_limit = ExitStack()


_shared = cache(_Shared)
_available_cores = cache(cpu_count)
_blas = cache(lambda: ThreadpoolController().select(user_api="blas"))
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_shared.cache_clear)


def thread_count(n_jobs: int | None) -> int:
    """None and -1 mean all the cores that the process may use, -2 all but one, and so on."""
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    return max(1, _available_cores() + 1 + (n_jobs or -1))


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS to one thread: its idle threads spin beside ours, and its sums depend on their number."""
    shared = _shared()
    with shared.lock:
        if shared.n_blas_holders == 0:
            shared.blas_limit.enter_context(_blas().limit(limits=1))
        shared.n_blas_holders += 1
    try:
        yield
    finally:
        with shared.lock:
            shared.n_blas_holders -= 1
            if shared.n_blas_holders == 0:
                shared.blas_limit.close()


def total(
    task: Callable[[int], T], n_tasks: int, n_jobs: int | None, watch: Callable[[int], object] | None = None
) -> T:
    """``task(0) + task(1) + ...``, computed in parallel but added in that order.

    The calling thread works too, so it notices Ctrl-C after one task, and it tells `watch` how many
    tasks are done.
    """
    if n_tasks == 1:
        return task(0)
    numbers = iter(range(n_tasks))
    lock = threading.Lock()
    waiting: dict[int, T] = {}
    result: Any = None
    n_added = 0

    def work(watch: Callable[[int], object] | None) -> None:
        nonlocal result, n_added
        try:
            for number in numbers:
                part = task(number)
                with lock:
                    waiting[number] = part
                    while n_added in waiting:
                        if n_added:
                            result += waiting.pop(n_added)
                        else:
                            result = waiting.pop(0)
                        n_added += 1
                if watch:
                    watch(n_added)
        finally:
            for _ in numbers:  # after a failure, leave nothing for the other threads to take
                pass

    helpers = [_shared().pool.submit(work, None) for _ in range(min(thread_count(n_jobs), n_tasks) - 1)]
    work(watch)
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    if watch:
        watch(n_tasks)
    return result
