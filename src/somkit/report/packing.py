"""Data as text for the page. script/loader.js reads it back."""

import base64
import json
import zlib
from collections.abc import Mapping

import numpy as np

from ..types import Numbers, Singles

# What JSON can hold, with arrays among it. The keys are the names that the script uses.
Payload = dict[str, object]


def pack(data: Mapping[str, object], level: int = 4, strategy: int = zlib.Z_FILTERED) -> str:
    """Base 64 of deflated JSON, a line break, and the words of the arrays that the JSON points to.

    No character of the user's text reaches the page's markup this way. The defaults suit digits, which have
    few long repeats.
    """
    arrays, n_words = [np.empty(0, "<u4")], 0

    def set_aside(array: Numbers) -> Payload:
        nonlocal n_words
        pointer: Payload = {"packed": n_words, "length": array.size}
        if array.dtype.kind == "f":
            bits = np.ascontiguousarray(array, "<f4").view("<u4")
            words = bits << 1 | bits >> 31  # with the sign last, the exponent has a byte to itself
        else:
            pointer["least"] = least = int(array.min(initial=0))
            words = (array - least).astype("<u4")
        arrays.append(words.reshape(-1))
        n_words += array.size
        return pointer

    head = json.dumps(data, default=set_aside, separators=(",", ":"), allow_nan=False)
    # All first bytes, then all second bytes and so on: like bytes together deflate far better.
    body = np.concatenate(arrays).view(np.uint8).reshape(-1, 4).T.tobytes()
    deflater = zlib.compressobj(level, memLevel=9, strategy=strategy)
    return base64.b64encode(deflater.compress(head.encode() + b"\n" + body) + deflater.flush()).decode()


def coarse(values: Numbers, n_bits: int = 15) -> Singles:
    """Floats rounded so that they pack smaller. 15 bits keep five digits, more than a caption shows."""
    step = 1 << 23 - n_bits
    return ((values.astype(np.float32).view(np.uint32) + step // 2) // step * step).view(np.float32)
