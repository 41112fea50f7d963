"""Data as text for the page. script/loader.js reads it back."""

import base64
import json
import zlib
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from ..types import Numbers, Singles

# What JSON can hold, with arrays among it. The keys are the names that the script uses.
Payload = dict[str, object]


def pack(data: Mapping[str, object], level: int = 4, strategy: int = zlib.Z_FILTERED) -> str:
    """Base 64 of three deflated lines: where each array lies, the JSON that points to them, and their bytes.

    No character of the user's text reaches the page's markup this way. The defaults suit digits, which have
    few long repeats.
    """
    arrays: list[NDArray[np.float32 | np.int32]] = []

    def set_aside(array: Numbers) -> Payload:
        arrays.append(np.ascontiguousarray(array, "<f4" if array.dtype.kind == "f" else "<i4").reshape(-1))
        return {"packed": len(arrays) - 1}

    head = json.dumps(data, default=set_aside, separators=(",", ":"), allow_nan=False)
    # Like bytes deflate far better together: arrays of one precision, and in them all first bytes first.
    order = sorted(range(len(arrays)), key=lambda place: _precision(arrays[place]))
    words = np.concatenate([np.empty(0, "<u4"), *(arrays[place].view("<u4") for place in order)])
    index = [[place, len(arrays[place]), arrays[place].dtype.kind] for place in order]
    lines = [json.dumps(index).encode(), head.encode(), words.view(np.uint8).reshape(-1, 4).T.tobytes()]
    deflater = zlib.compressobj(level, memLevel=9, strategy=strategy)
    return base64.b64encode(deflater.compress(b"\n".join(lines)) + deflater.flush()).decode()


def _precision(array: NDArray[np.float32 | np.int32]) -> int:
    """The lowest bit that any of these floats uses; 0 for whole numbers."""
    used = int(np.bitwise_or.reduce(array.view("<u4")))
    return used & -used if array.dtype.kind == "f" else 0


def coarse(values: Numbers, n_bits: int = 15) -> Singles:
    """Floats rounded so that they pack smaller. 15 bits keep five digits, more than a caption shows."""
    step = 1 << 23 - n_bits
    return ((values.astype(np.float32).view(np.uint32) + step // 2) // step * step).view(np.float32)
