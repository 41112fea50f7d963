"""A disk cache for kernels that cannot serve stale or broken code, as Numba's own can."""

import hashlib
import inspect
from contextlib import suppress
from functools import cache
from pathlib import Path

import numba
from numba.core.caching import FunctionCache
from numba.core.codegen import CPUCodegen
from numba.core.compiler import CompileResult
from numba.core.cpu import CPUContext

from .vector import LANES


@cache
def _source_digest(file: Path) -> str:
    """Covers every file that a kernel may call into; Numba looks at the kernel's own file alone."""
    files = [file, *sorted(Path(__file__).parent.glob("*.py"))]
    source = b"".join(path.read_bytes() for path in files)
    return hashlib.sha256(source + f"{numba.__version__} {LANES}".encode()).hexdigest()[:12]


class SafeCache(FunctionCache):
    """One file for each source, signature and processor, with no index for processes to race on."""

    def _stem(self) -> str:
        return f"{self._impl.filename_base}.{_source_digest(Path(inspect.getfile(self._py_func)))}"

    def _file_name(self, signature: object, codegen: CPUCodegen) -> str:
        key = repr((signature, codegen.magic_tuple()))
        return f"{self._stem()}.{hashlib.sha256(key.encode()).hexdigest()[:16]}.nbc"

    def holds_any(self) -> bool:
        return any(Path(self.cache_path).glob(f"{self._stem()}.*.nbc"))

    def load_overload(self, signature: object, context: CPUContext) -> CompileResult | None:
        # A file that is absent or cut short only means that the kernel is compiled again.
        with suppress(Exception):
            payload = self._cache_file._load_data(self._file_name(signature, context.codegen()))
            return self._impl.rebuild(context, payload)
        return None

    def save_overload(self, signature: object, compiled: CompileResult) -> None:
        with suppress(Exception):
            name = self._file_name(signature, compiled.codegen)
            self._cache_file._save_data(name, self._impl.reduce(compiled))
