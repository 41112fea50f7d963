"""How kernels are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.extending import overload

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


def by_precision(for_floats: Function, for_integers: Function) -> Function:
    """One function for kernels to call, which is either of these by the dtype of its first argument."""

    def either(first: object, *rest: object) -> None:
        raise NotImplementedError("Only kernels can call this.")

    @overload(either, strict=False, jit_options={"forceinline": True})
    def _choose(first: numba.types.Array, *rest: object) -> Function:
        chosen = for_floats if isinstance(first.dtype, numba.types.Float) else for_integers
        return lambda first, *rest: chosen(first, *rest)

    return either
