"""The textbook method: blocks of pixels, a map trained on them, and one winner for each block.

Its body is the map's shape, the codebook and the winners. Neighbouring units are alike, and so are
neighbouring blocks, so both are stored as differences, which deflate well.
"""

import math
import struct
import zlib

import numpy as np
from numpy.typing import NDArray

from ..engine.search import Search
from ..engine.source import Source
from ..engine.space import Space
from ..grid import Grid
from .container import inflate
from .ordering import train_map
from .pictures import Pixels

# Each setting is a block's side and the map's rows plus columns. Large maps cost more to store than they
# gain, so finer settings use smaller blocks.
_SETTINGS = [
    *((4, sides) for sides in range(3, 18)),
    *((3, sides) for sides in range(15, 48, 2)),
    *((2, sides) for sides in range(24, 129, 4)),
]
FINEST = len(_SETTINGS) - 1
GROWTH, DECIBELS = 0.04, 0.2

_SHAPE = struct.Struct("<BBB")
_ROWS_PER_UNIT = 64


def setting_for(quality: float, n_planes: int) -> int:
    """From 2 units at quality 1 to 4,096 at 100, in grey as in colour."""
    return round(FINEST * ((quality - 1) / 99) ** 1.5)


class Encoder:
    """Codes one picture at any setting."""

    def __init__(self, color: Pixels) -> None:
        self._color = color
        self._bodies: dict[int, list[bytes]] = {}

    def body(self, setting: int, final: bool = True) -> list[bytes]:
        if setting not in self._bodies:
            block, sides = _SETTINGS[setting]
            self._bodies[setting] = _encode(
                self._color, block, Grid((sides // 2, -(-sides // 2)), "rectangular")
            )
        return self._bodies[setting]

    def preview(self, setting: int) -> Pixels:
        return decode(self.body(setting), *self._color.shape)


def _encode(color: Pixels, block: int, grid: Grid) -> list[bytes]:
    height, width, n_channels = color.shape
    padded = np.pad(color, ((0, -height % block), (0, -width % block), (0, 0)), "edge")
    blocks = padded.reshape(len(padded) // block, block, -1, block * n_channels).swapaxes(1, 2)
    source = Source(blocks.reshape(-1, block * block * n_channels))
    sample = source.sample(max(_ROWS_PER_UNIT * grid.n_units, 1 << 15))
    codebook = np.rint(train_map(sample.ready_for_many_passes(), grid, 0.1, 24)).clip(0, 255)
    winners = Search(codebook, Space.unscaled(codebook.shape[1])).predict(source)
    tables = codebook, np.transpose(grid.cells(winners))
    return [_SHAPE.pack(block, *grid.shape), *(_pack(table.astype(np.uint8)) for table in tables)]


def codebook_of(body: list[bytes], n_channels: int) -> Pixels:
    """The tiles, shape (rows, columns, block, block, channels)."""
    if len(body) != 3 or len(body[0]) != _SHAPE.size:
        raise ValueError("its sections are not those of the block method")
    block, n_rows, n_columns = _SHAPE.unpack(body[0])
    if not (1 <= block <= 16 and 1 <= min(n_rows, n_columns) <= max(n_rows, n_columns) <= 64):
        raise ValueError("the size of its blocks or of its map is impossible")
    codebook = _unpack(body[1], (n_rows * n_columns, block * block * n_channels))
    return codebook.reshape(n_rows, n_columns, block, block, n_channels)


def decode(body: list[bytes], height: int, width: int, n_channels: int) -> Pixels:
    """The pixels of a body. A ValueError says what is wrong with it."""
    codebook = codebook_of(body, n_channels)
    block = codebook.shape[2]
    n_down, n_across = -(-height // block), -(-width // block)
    cells = _unpack(body[2], (n_down * n_across, 2))
    if (cells.max(axis=0) >= codebook.shape[:2]).any():
        raise ValueError("a winner lies outside the map")
    tiles = codebook[cells[:, 0], cells[:, 1]].reshape(n_down, n_across, block, -1)
    return tiles.swapaxes(1, 2).reshape(n_down * block, -1, n_channels)[:height, :width]


def _pack(table: NDArray[np.uint8]) -> bytes:
    differences = np.diff(table, axis=0, prepend=np.uint8(0))
    deflater = zlib.compressobj(strategy=zlib.Z_FILTERED)
    return deflater.compress(differences.tobytes()) + deflater.flush()


def _unpack(data: bytes, shape: tuple[int, int]) -> NDArray[np.uint8]:
    return np.frombuffer(inflate(data, math.prod(shape)), np.uint8).reshape(shape).cumsum(0, np.uint8)
