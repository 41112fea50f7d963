"""Working arrays that a thread uses again for its next block.

Dask's workers tell the allocator to hand freed memory straight back, so each new array there is paid for
in page faults. They took a quarter of an epoch.
"""

import math
import threading
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_SMALLEST_BYTES_TO_KEEP = 1 << 16
_of_thread = threading.local()

# glibc keeps as much freed memory as the largest array that it has seen come and go, up to 32 MB. Without
# this one, which is never touched, each epoch would fault its codebook-sized arrays in again.
np.empty(30 << 20, np.uint8)


def reused(name: str, shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """As `np.empty`, but valid only until this thread asks for the same `name` again."""
    size, buffers = math.prod(shape) * np.dtype(dtype).itemsize, vars(_of_thread)
    if size < _SMALLEST_BYTES_TO_KEEP:
        return np.empty(shape, dtype)
    if len(buffers.get(name, ())) <= size:
        buffers[name] = np.empty(size + 1024, np.uint8)  # blocks differ by a row
    return buffers[name][:size].view(dtype).reshape(shape)
