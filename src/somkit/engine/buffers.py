"""Working arrays for kernels."""

import math
import threading

import numpy as np
from numpy.typing import DTypeLike

_SMALLEST_BYTES_TO_KEEP = 1 << 16
_of_thread = threading.local()


def aligned(shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> np.ndarray:
    """An array of zeros that starts a cache line: a vector that straddles two takes two loads."""
    size = math.prod(shape)
    memory = np.zeros(size + 16, dtype)
    first = -memory.ctypes.data % 64 // memory.itemsize
    return memory[first : first + size].reshape(shape)


def reused(name: str, shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    """As `np.empty`, but valid only until this thread asks for the same `name` again.

    Dask's workers hand freed memory straight back, so each new array there is paid for in page faults.
    """
    size, buffers = math.prod(shape) * np.dtype(dtype).itemsize, vars(_of_thread)
    if size < _SMALLEST_BYTES_TO_KEEP:
        return np.empty(shape, dtype)
    if len(buffers.get(name, ())) <= size:
        buffers[name] = np.empty(size + 1024, np.uint8)  # blocks differ by a row
    return buffers[name][:size].view(dtype).reshape(shape)
