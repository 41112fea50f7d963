"""The .somz container: a header, sections with their lengths, and a checksum. See docs/image-format.md."""

import struct
import zlib
from dataclasses import dataclass
from pathlib import Path

from .pictures import MAX_PIXELS, check_size

MAGIC = b"SOMZ"
VERSION = 1
METHODS = ("wavelet", "blocks")

_HEADER = struct.Struct("<4sBBBHH")
_WORD = struct.Struct("<I")
_MOST_SECTIONS = 1024


class DamagedError(ValueError):
    """The bytes are not what an encoder wrote."""

    def __init__(self, cause: object) -> None:
        super().__init__(f"The .somz data is damaged: {cause}.")


@dataclass(frozen=True)
class Container:
    """`profile` and `alpha` are deflated, and empty where there is none; `body` belongs to the method."""

    method: str
    height: int
    width: int
    n_channels: int
    profile: bytes
    alpha: bytes
    body: list[bytes]

    def to_bytes(self) -> bytes:
        parts = [
            _HEADER.pack(MAGIC, VERSION, METHODS.index(self.method), self.n_channels, self.width, self.height)
        ]
        for section in (self.profile, self.alpha, *self.body):
            parts += [_WORD.pack(len(section)), section]
        data = b"".join(parts)
        return data + _WORD.pack(zlib.crc32(data))

    @classmethod
    def from_bytes(cls, data: bytes, max_pixels: int) -> Container:
        if not data or not MAGIC.startswith(data[: len(MAGIC)]):
            raise ValueError("This is not .somz data: it does not begin with SOMZ.")
        end = len(data) - _WORD.size
        if end < _HEADER.size:
            raise DamagedError("it is cut short")
        if _WORD.unpack_from(data, end)[0] != zlib.crc32(memoryview(data)[:end]):
            raise DamagedError("its checksum is wrong, so it was cut short or altered")
        _, version, method, n_channels, width, height = _HEADER.unpack_from(data)
        if version != VERSION:
            raise ValueError(
                f"This .somz data has version {version}; this somkit reads {VERSION}. Upgrade it."
            )
        if method >= len(METHODS) or not 1 <= n_channels <= 4:
            raise DamagedError(f"its header names method {method} with {n_channels} channels")
        check_size(height, width, min(max_pixels, MAX_PIXELS))
        sections: list[bytes] = []
        at = _HEADER.size
        while at < end and len(sections) < _MOST_SECTIONS:
            start = at + _WORD.size
            at = start + _WORD.unpack_from(data, at)[0]
            sections.append(data[start:at])
        if at != end or len(sections) < 4:
            raise DamagedError("its sections do not add up to its length")
        return cls(METHODS[method], height, width, n_channels, sections[0], sections[1], sections[2:])


def read_file(path: Path) -> bytes:
    """The bytes of a .somz file; of any other file, which may be endless, only the first few."""
    with path.open("rb") as file:
        start = file.read(len(MAGIC))
        return start + file.read() if start == MAGIC else start


def inflate(data: bytes, most: int, exactly: bool = True) -> bytes:
    """Undo zlib.compress, but never make more than `most` bytes."""
    inflater = zlib.decompressobj()
    try:
        result = inflater.decompress(data, most + 1)
    except zlib.error:
        raise ValueError("a deflated section cannot be read") from None
    if not inflater.eof or inflater.unused_data or len(result) > most or (exactly and len(result) < most):
        raise ValueError("a deflated section has the wrong length")
    return result
