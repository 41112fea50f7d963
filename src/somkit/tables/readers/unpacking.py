"""The bytes of a file that may be packed with gzip, bzip2 or xz."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zlib
from pathlib import Path
from types import ModuleType
from typing import IO

from ...types import FilePath
from ..limits import check_unpacked

_PACKINGS = {rb"\x1f\x8b": gzip, rb"BZh\d1AY&SY": bz2, rb"\xfd7zXZ": lzma}


def read_bytes(path: FilePath) -> bytes:
    """The contents of a file or of standard input, unpacked if it is gzip, bzip2 or xz."""
    if str(path) == "-":
        data = sys.stdin.buffer.read()
        check_unpacked(len(data), len(data))
    else:
        file = Path(path).expanduser()
        check_unpacked(size := file.stat().st_size, size)
        data = file.read_bytes()
    if not data:
        raise ValueError("The file is empty.")
    if (packing := packing_of(data)) is None:
        return data
    unpacked = io.BytesIO()
    with packing.open(io.BytesIO(data)) as packed:
        while block := read_block(packed, 2**24):
            unpacked.write(block)
            check_unpacked(unpacked.tell(), len(data))
    return unpacked.getvalue()


def packing_of(top: bytes) -> ModuleType | None:
    """The module whose `open` unpacks a file that starts with these bytes."""
    return next((module for start, module in _PACKINGS.items() if re.match(start, top)), None)


def read_block(file: IO[bytes], size: int) -> bytes:
    """The next bytes of a file that may be packed, and may be damaged."""
    try:
        return file.read(size)
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        if getattr(error, "errno", None):  # the disk's fault, not the file's
            raise
        raise ValueError(f"The {type(file).__module__} file is damaged: {error}.") from None
