"""How kernels are compiled, and a disk cache that cannot serve stale or broken code."""

import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache

from .vector import LANES

# Full `fastmath` would remove the NaN tests. Without the runtime, arrays carry no atomic reference counts.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz"},
    "no_cfunc_wrapper": True,
    "_nrt": False,
}


@cache
def _source_digest(file: Path) -> str:
    """Covers every file that a kernel may call into; Numba looks at the kernel's own file alone."""
    files = [file, *sorted(Path(__file__).parent.glob("*.py"))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


class _SafeCache(FunctionCache):
    """One file for each source, signature and processor, with no index for processes to race on."""

    def _file_name(self, signature: Any, codegen: Any) -> str:
        source = _source_digest(Path(inspect.getfile(self._py_func)))
        key = repr((source, numba.__version__, signature, codegen.magic_tuple(), LANES))
        return f"{self._impl.filename_base}.{hashlib.sha256(key.encode()).hexdigest()[:24]}.nbc"

    def load_overload(self, signature: Any, context: Any) -> Any:
        # A file that is absent or cut short only means that the kernel is compiled again.
        with suppress(Exception):
            payload = self._cache_file._load_data(self._file_name(signature, context.codegen()))
            return self._impl.rebuild(context, payload)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):
            name = self._file_name(signature, compiled.codegen)
            self._cache_file._save_data(name, self._impl.reduce(compiled))


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls. It releases the GIL and is cached where a folder is writable."""
    dispatcher = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):
        dispatcher._cache = _SafeCache(function)
    return dispatcher


def called(function: Callable[..., Any], forceinline: bool = False) -> Any:
    """Compile a function that only kernels call."""
    # Left unset, `forceinline` would be inherited from the first caller.
    options: dict[str, Any] = {"no_cpython_wrapper": True, "forceinline": forceinline}
    return numba.njit(**_OPTIONS, **options)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call, into its callers."""
    return called(function, forceinline=True)
