"""How kernels are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba

Function = Callable[..., Any]  # compiled code has types of its own

# Full `fastmath` would remove the tests for NaN.
_ANY_ORDER = {"reassoc", "contract", "nsz"}


def _compiled(function: Function, **options: Any) -> Any:
    # Without the runtime, arrays carry no atomic reference counts.
    options |= {"no_cfunc_wrapper": True, "_nrt": False}
    return numba.njit(nogil=True, error_model="numpy", **options)(function)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached where a folder is writable."""
    dispatcher = _compiled(function, fastmath=_ANY_ORDER)
    # The cache builds on Numba's private classes. Where those have changed, each process compiles anew.
    with suppress(Exception):
        from .cache import SafeCache

        dispatcher._cache = SafeCache(function)
    return dispatcher


def is_cached(function: Function) -> bool:
    """Whether a `kernel` has been compiled before on this machine, for any types of arguments."""
    with suppress(Exception):
        return function._cache.holds_any()  # type: ignore[attr-defined]
    return False


def called(function: Function) -> Function:
    """Compile a function that only kernels call."""
    # Left unset, `forceinline` would be inherited from the first caller.
    return _compiled(function, fastmath=_ANY_ORDER, no_cpython_wrapper=True, forceinline=False)


def inlined(function: Function) -> Function:
    """Compile a function that only kernels call, into its callers."""
    return _compiled(function, fastmath=_ANY_ORDER, no_cpython_wrapper=True, forceinline=True)


def strict(function: Function) -> Function:
    """`inlined`, with each operation rounded as it is written, so that NumPy can give the same bits."""
    return _compiled(function, fastmath=False, no_cpython_wrapper=True, forceinline=True)
