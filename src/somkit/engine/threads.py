"""Runs serial kernels on a thread pool, with results that do not depend on the number of threads."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

_available_cores = cache(cpu_count)
_blas = cache(lambda: ThreadpoolController().select(user_api="blas"))
_pool = cache(lambda: ThreadPoolExecutor(max(32, os.cpu_count() or 1), thread_name_prefix="somkit"))
_blas_lock = cache(threading.Lock)
if hasattr(os, "register_at_fork"):  # a child has none of its parent's threads
    os.register_at_fork(after_in_child=_pool.cache_clear)
    os.register_at_fork(after_in_child=_blas_lock.cache_clear)


def thread_count(n_jobs: int | None) -> int:
    """None and -1 mean all the cores that the process may use, -2 all but one, and so on."""
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    return max(1, _available_cores() + 1 + (n_jobs or -1))


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS to one thread, since its idle threads would spin beside ours."""
    with ExitStack() as limit:
        # A thread that came second would note the limit of the first as the value to go back to.
        with _blas_lock():
            for library in _blas().lib_controllers:
                if (n_threads := library.num_threads) > 1:
                    limit.callback(library.set_num_threads, n_threads)
                    library.set_num_threads(1)
        yield


def ahead[T](items: Iterator[T], n_jobs: int | None) -> Iterator[T]:
    """The items, which are never None. Another thread makes the next while this one uses the last."""
    if thread_count(n_jobs) == 1:
        yield from items
        return
    item = next(items, None)
    while item is not None:
        following = _pool().submit(next, items, None)
        yield item
        item = next(items, None) if following.cancel() else following.result()


def total[T](
    task: Callable[[int], T], n_tasks: int, n_jobs: int | None, watch: Callable[[int], object] | None = None
) -> T:
    """``task(0) + task(1) + ...``, computed in parallel but added in that order.

    The calling thread works too, so it notices Ctrl-C after one task, and it tells `watch` how many
    tasks are done.
    """
    if n_tasks == 1:
        return task(0)
    lock = threading.Lock()
    waiting: dict[int, T] = {}
    result: Any = None
    n_taken = n_added = 0

    def take(count: int) -> int:
        nonlocal n_taken
        with lock:
            n_taken += count
            return n_taken - count

    def work(watch: Callable[[int], object] | None) -> None:
        nonlocal result, n_added
        try:
            while (number := take(1)) < n_tasks:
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
            take(n_tasks)  # after a failure, leave nothing for the other threads

    # Here and not in a task: OpenBLAS's limit obeys only the first thread that ever set it.
    with serial_blas():
        helpers = [_pool().submit(work, None) for _ in range(min(thread_count(n_jobs), n_tasks) - 1)]
        work(watch)
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    if watch:
        watch(n_tasks)
    return result
