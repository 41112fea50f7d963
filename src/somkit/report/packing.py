"""Data as text for the page. script/data.js reads it back."""

import base64
import json
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..types import Singles


def pack(data: dict[Any, Any]) -> str:
    """Base 64 of deflated JSON, a line break, and the bytes of the arrays that the JSON points to.

    No character of the user's text reaches the page's markup this way.
    """
    body = bytearray()

    def set_aside(array: NDArray[Any]) -> dict[str, Any]:
        floats = array.dtype.kind == "f"
        pointer = {"packed": "float" if floats else "int", "offset": len(body), "length": array.size}
        words = np.ascontiguousarray(array, "<f4" if floats else "<i4").reshape(-1)
        # All first bytes, then all second bytes and so on: like bytes together deflate far better.
        body.extend(words.view(np.uint8).reshape(-1, 4).T.tobytes())
        return pointer

    head = json.dumps(data, default=set_aside, separators=(",", ":"), allow_nan=False)
    deflater = zlib.compressobj(4, memLevel=9, strategy=zlib.Z_FILTERED)  # digits have few long repeats
    return base64.b64encode(deflater.compress(head.encode() + b"\n" + body) + deflater.flush()).decode()


def coarse(values: NDArray[Any], n_bytes: int = 3) -> Singles:
    """Floats rounded so that they pack smaller. Three bytes keep five digits, more than a caption shows."""
    step = 1 << 8 * (4 - n_bytes)
    return ((values.astype(np.float32).view(np.uint32) + step // 2) // step * step).view(np.float32)
