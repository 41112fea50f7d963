"""The smaller of two ways to store an indexed PNG.

Pillow never filters the rows of an indexed picture, since indices are usually in no order. Ours are
ordered, so differences between neighbours often deflate better. Pillow does filter grey pictures, and
their data is laid out in the same way.
"""

import io
from typing import Any

import numpy as np
from PIL import Image

from ..engine import threads

_FIRST_CHUNK, _CHUNK_OVERHEAD = 8, 12


def smallest_png(image: Image.Image) -> bytes:
    """The bytes of a standard PNG file that holds the indexed `image`."""
    grey = Image.fromarray(np.asarray(image))
    plain, filtered = threads.total(lambda way: [_png(grey if way else image)], 2, None)
    if len(plain) - _data_start(plain) <= len(filtered) - _data_start(filtered):
        return plain
    head = _png(image, bits=8, compress_level=0)
    return min(plain, head[: _data_start(head)] + filtered[_data_start(filtered) :], key=len)


def _png(image: Image.Image, **options: Any) -> bytes:
    file = io.BytesIO()
    image.save(file, "PNG", **{"compress_level": 9, **options})
    return file.getvalue()


def _data_start(png: bytes) -> int:
    at = _FIRST_CHUNK
    while png[at + 4 : at + 8] != b"IDAT":
        at += _CHUNK_OVERHEAD + int.from_bytes(png[at : at + 4])
    return at
