"""The smallest of several ways to store an indexed PNG.

Pillow never filters the rows of an indexed picture, since indices are usually in no order. Ours are
ordered, so differences between neighbours often deflate better. Pillow does filter grey pictures, and
their data is laid out in the same way.

A drawing repeats itself. A photograph seldom does, and deflates as well, twenty times sooner, without
the search for repeats.
"""

import io
import zlib
from typing import NamedTuple

import numpy as np
from PIL import Image

from ..engine import threads

_FIRST_CHUNK, _CHUNK_OVERHEAD = 8, 12
_HEADER, _COLOR_TYPE, _INDEXED = slice(12, 29), 13, b"\3"
_TRIAL_PIXELS, _TRIAL_STRIP = 1 << 17, 32
_DRAWING_BITS = 0.6  # a pixel
_PILLOWS_STRATEGY = -1


class Way(NamedTuple):
    filtered: bool
    strategy: int


# The quick ones come first, and win a tie.
WAYS = [
    Way(False, zlib.Z_RLE),
    Way(True, zlib.Z_RLE),
    Way(True, zlib.Z_HUFFMAN_ONLY),
    Way(False, _PILLOWS_STRATEGY),
    Way(True, _PILLOWS_STRATEGY),
]


def smallest_png(image: Image.Image) -> bytes:
    """The bytes of a standard PNG file that holds the indexed `image`."""
    ways = _promising_ways(image)
    return min(threads.total(lambda number: [stored(image, ways[number])], len(ways), None), key=len)


def _promising_ways(image: Image.Image) -> list[Way]:
    """All are tried on strips from all over the picture, which judge a drawing's repeats poorly."""
    indices = np.asarray(image)
    every = min(indices.size // _TRIAL_PIXELS, len(indices) // (4 * _TRIAL_STRIP)) or 1
    sample = Image.fromarray(indices[np.arange(len(indices)) // _TRIAL_STRIP % every == every // 2])
    sample.putpalette(image.getpalette() or [])
    sizes = threads.total(
        lambda number: [len(_data(_png(sample, WAYS[number], compress_level=7)))], len(WAYS), None
    )
    if 8 * min(sizes) > _DRAWING_BITS * sample.width * sample.height:
        return [WAYS[np.argmin(sizes)]]
    return [way for way, size in zip(WAYS, sizes, strict=True) if size < 1.3 * min(sizes)]


def stored(image: Image.Image, way: Way) -> bytes:
    """The indexed `image` as a PNG file, compressed in this way."""
    png = _png(image, way, compress_level=9)
    if not way.filtered:
        return png
    # The grey file's header gets another colour type, and the palette is put after it.
    header = png[_HEADER][:_COLOR_TYPE] + _INDEXED + png[_HEADER][_COLOR_TYPE + 1 :]
    tiny = _png(image.crop((0, 0, 1, 1)), way._replace(filtered=False))
    palette = tiny[_HEADER.stop + 4 : _data_start(tiny)]
    return png[: _HEADER.start] + header + zlib.crc32(header).to_bytes(4) + palette + _data(png)


def _png(image: Image.Image, way: Way, compress_level: int = 6) -> bytes:
    file = io.BytesIO()
    # Pillow keeps the options on the image while it saves, so threads cannot share one.
    own = Image.fromarray(np.asarray(image)) if way.filtered else image.copy()
    own.save(file, "PNG", compress_type=way.strategy, compress_level=compress_level)
    return file.getvalue()


def _data(png: bytes) -> bytes:
    return png[_data_start(png) :]


def _data_start(png: bytes) -> int:
    at = _FIRST_CHUNK
    while png[at + 4 : at + 8] != b"IDAT":
        at += _CHUNK_OVERHEAD + int.from_bytes(png[at : at + 4])
    return at
