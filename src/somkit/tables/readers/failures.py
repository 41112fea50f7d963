"""Saying what a file is when it cannot be read."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from ...types import FilePath

UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")
_EXPORT = "Save the table as CSV, xlsx or Parquet."
_UNPACK = "Unpack it first."
# How the formats start that people take for tables, and what to do with each.
_OTHER_FORMATS = {
    rb"MATLAB 7\..{115}(\0\x02IM|\x02\0MI)": (
        "a MATLAB 7.3 file",
        "In MATLAB, save it again with the flag '-v7'.",
    ),
    rb"\x89HDF\r\n": ("an HDF5 file", f"If it is NetCDF, end its name in .nc. {_EXPORT}"),
    rb"CDF[\x01\x02\x05]": ("a NetCDF file", "With a name that ends in .nc, it is read as a field."),
    rb"SQLite format 3\0": ("an SQLite database", _EXPORT),
    rb".{8}DUCK.\0": ("a DuckDB database", _EXPORT),
    rb"\0\x01\0\0Standard (Jet|ACE)": ("an Access database", _EXPORT),
    rb"\x80[\x02-\x05]": ("a Python pickle, which could run code when opened", _EXPORT),
    rb"ORC.{0,3}[\0-\x08]": ("an ORC file", _EXPORT),
    rb"Obj\x01": ("an Avro file", _EXPORT),
    rb"SIMPLE  = ": ("a FITS file", _EXPORT),
    rb"[\x03\x30\x83\x8b].[\x01-\x0c][\x01-\x1f].{8}\0\0": ("a dBase file", _EXPORT),
    rb"%PDF-": ("a PDF document", _EXPORT),
    rb"\x28\xb5\x2f\xfd": ("a Zstandard archive", _UNPACK),
    rb"7z\xbc\xaf|Rar!\x1a|.{257}ustar[\0 ]": ("an archive (7z, RAR or tar)", _UNPACK),
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP": (
        "a picture",
        "`somkit palette` and `somkit compress` take pictures.",
    ),
    rb"RIFF....WAVE|fLaC[\0\x80]|OggS\0|ID3[\x02-\x04]": ("a sound file", "`somkit speech` takes sound."),
    rb'....\0{4}\{"': ("a model or other safetensors file", "Is the table named in the right place?"),
}
_CONTROLS = re.compile(r"[\0-\x08\x0e-\x19\x1c-\x1e]")


def why_not_text(top: bytes, encoding: str | None) -> str | None:
    """What a file that starts with these bytes is, and what to do about it; None if it looks like text."""
    for start, (name, advice) in _OTHER_FORMATS.items():
        if re.match(start, top, re.DOTALL):
            return f"This is {name}, not a table that somkit reads. {advice}"
    has_byte_order_mark = top.startswith(UTF16_MARKS) and not top.startswith(b"\xff\xfe\0\0")
    if encoding or has_byte_order_mark or len(_CONTROLS.findall(top.decode("latin-1"))) <= 2 + len(top) / 30:
        return None
    for wide in ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"):
        text = top.decode(wide, "replace")
        if not _CONTROLS.search(text) and sum(map(str.isascii, text)) > len(text) / 2:
            return f"This is text in {wide.upper()}. Pass --encoding {wide}."
    return f"This is not text, nor a binary format that somkit knows. {_EXPORT}"


@contextmanager
def reading_as(kind: str) -> Iterator[None]:
    """Turn whatever a library's parser runs into in a damaged file into one message."""
    try:
        yield
    except KeyboardInterrupt, SystemExit:
        raise
    except BaseException as error:  # a panic in Rust is no Exception
        detail = str(error).partition("\n")[0][:200].rstrip(".") or type(error).__name__
        raise ValueError(f"This is not {kind} that can be read: {detail}.") from None


@contextmanager
def naming(source: FilePath) -> Iterator[None]:
    """Put the file's name before the message of a ValueError."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{source}: {str(error).removeprefix(f'{source}: ')}") from None
