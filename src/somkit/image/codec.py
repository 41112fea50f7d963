"""Pictures to .somz bytes and back."""

import math
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from numbers import Real
from types import ModuleType
from typing import TYPE_CHECKING, Protocol

import numpy as np
from PIL import Image

from ..engine import threads
from ..extras import needing
from . import fidelity
from .container import METHODS, Container, DamagedError, inflate
from .pictures import MAX_PIXELS, Picture, PictureLike, Pixels, as_picture
from .targets import closest, parse_size

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DEFAULT_QUALITY = 75
_MOST_PROFILE_BYTES = 16 << 20
_SPARE_SHARE, _SPARE_DECIBELS = 0.008, 0.04


class _Encoder(Protocol):
    def body(self, setting: int, final: bool = True) -> list[bytes]: ...

    def preview(self, setting: int) -> Pixels: ...


def compress(
    pixels: PictureLike,
    quality: float | None = None,
    *,
    psnr: float | None = None,
    size: int | str | None = None,
    method: str = "wavelet",
) -> bytes:
    """Compress a picture to the bytes of a .somz file. Alpha and the colour profile are kept exactly.

    Parameters
    ----------
    pixels : a path, a Pillow image, or a uint8 array of shape (height, width) or (height, width, 1 to 4)
    quality : from 1 to 100; 75 unless `psnr` or `size` is given
    psnr : instead, reach at least this many decibels in the colour channels
    size : instead, use at most this many bytes: 50000 or "50kB"
    method : "wavelet" or "blocks"
        "wavelet" is a transform coder (Antonini et al. 1992) that uses no map. "blocks" quantises blocks of
        pixels with a map (Nasrabadi and Feng 1988), and is weaker than JPEG.
    """
    _check_goal(quality, psnr, size)
    most_bytes, coding = None if size is None else parse_size(size), _method(method)
    picture = as_picture(pixels)
    frame = _frame(picture, method)
    setting = coding.setting_for(quality or DEFAULT_QUALITY, picture.color.shape[2])
    with threads.serial_blas():
        encoder = coding.Encoder(picture.color)
        if most_bytes is not None:
            setting = _fit_size(coding, encoder, setting, frame, most_bytes)
        elif psnr is not None:
            setting = _reach_psnr(coding, encoder, setting, picture, psnr)
        return replace(frame, body=encoder.body(setting)).to_bytes()


def decompress(data: bytes, *, max_pixels: int = MAX_PIXELS) -> Image.Image:
    """The picture in the bytes of a .somz file, with its profile. ``numpy.asarray`` gives its pixels.

    Parameters
    ----------
    data : what `compress` returned. Damaged data raises ValueError.
    max_pixels : a larger picture is refused before any memory is set aside for it
    """
    file = _open(data, max_pixels)
    coding = _method(file.method)
    with _reading():
        profile = inflate(file.profile, _MOST_PROFILE_BYTES, exactly=False) if file.profile else b""
        pixels = coding.decode(file.body, file.height, file.width, _n_colors(file))
        if file.n_channels % 2 == 0:
            pixels = np.dstack([pixels, _unpack_alpha(file)])
    return Picture(pixels, profile).to_image()


def plot_codebook(data: bytes, ax: Axes | None = None) -> Axes:
    """Draw the map in data from ``compress(..., method="blocks")``, each unit as its block of pixels."""
    from .. import plot
    from ..grid import Grid
    from .blocks import codebook_of

    file = _open(data, MAX_PIXELS)
    if file.method != "blocks":
        raise ValueError("Only the block method has a codebook of tiles.")
    with _reading():
        tiles = codebook_of(file.body, _n_colors(file))
    grid = Grid(tiles.shape[:2], "rectangular")
    return plot.tiles(
        grid, tiles.shape[2:], codebook=tiles.reshape(grid.n_units, -1), ax=ax, vmin=0, vmax=255
    )


def _check_goal(quality: float | None, psnr: float | None, size: int | str | None) -> None:
    if sum(goal is not None for goal in (quality, psnr, size)) > 1:
        raise ValueError("Give only one of quality, psnr and size.")
    for name, value in (("quality", quality), ("psnr", psnr)):
        if value is not None and not (isinstance(value, Real) and 1 <= float(value) <= 100):
            raise ValueError(f"{name} must be a number from 1 to 100, not {value!r}.")


def _method(name: str) -> ModuleType:
    if name not in METHODS:
        raise ValueError(f"method must be 'wavelet' or 'blocks', not {name!r}.")
    if name == "blocks":
        from . import blocks

        return blocks
    with needing("image", "The wavelet codec"):
        from .wavelet import method
    return method


def _fit_size(coding: ModuleType, encoder: _Encoder, start: int, frame: Container, most: int) -> int:
    def measure(setting: int) -> int:
        return len(replace(frame, body=encoder.body(setting, final=False)).to_bytes())

    setting = closest(
        lambda at: math.log(most / measure(at)), start, coding.FINEST, -coding.GROWTH, _SPARE_SHARE
    )
    if setting is None:
        kept = len(frame.alpha) + len(frame.profile)
        exact = f", {kept:,} of them for its alpha and colour profile" if kept else ""
        raise ValueError(f"This image does not fit in {most:,} bytes. It needs {measure(0):,}{exact}.")
    return setting


def _reach_psnr(coding: ModuleType, encoder: _Encoder, start: int, picture: Picture, least: float) -> int:
    def measure(setting: int) -> float:
        return fidelity.psnr(picture, encoder.preview(setting))

    setting = closest(lambda at: measure(at) - least, start, coding.FINEST, coding.DECIBELS, _SPARE_DECIBELS)
    if setting is None:
        raise ValueError(f"This method reaches {measure(coding.FINEST):.2f} dB on this image, not {least:g}.")
    return setting


def _frame(picture: Picture, method: str) -> Container:
    """The container without its body. An alpha that is opaque everywhere takes no bytes."""
    if len(picture.profile) > _MOST_PROFILE_BYTES:
        raise ValueError(f"The colour profile is past the limit of {_MOST_PROFILE_BYTES:,} bytes.")
    profile, alpha = zlib.compress(picture.profile, 9) if picture.profile else b"", b""
    if picture.has_alpha and picture.pixels[:, :, -1].min() < 255:
        alpha = zlib.compress(np.diff(picture.pixels[:, :, -1], axis=0, prepend=np.uint8(0)).tobytes())
    height, width, n_channels = picture.pixels.shape
    return Container(method, height, width, n_channels, profile, alpha, [])


def _unpack_alpha(file: Container) -> Pixels:
    if not file.alpha:
        return np.full((file.height, file.width), 255, np.uint8)
    differences = np.frombuffer(inflate(file.alpha, file.height * file.width), np.uint8)
    return differences.reshape(file.height, file.width).cumsum(0, np.uint8)


def _open(data: bytes, max_pixels: int) -> Container:
    if not isinstance(data, bytes | bytearray | memoryview):
        raise TypeError(f"Give the bytes of a .somz file, not a {type(data).__name__}.")
    return Container.from_bytes(bytes(data), max_pixels)


def _n_colors(file: Container) -> int:
    return 1 if file.n_channels < 3 else 3


@contextmanager
def _reading() -> Iterator[None]:
    """The methods' errors give only the cause."""
    try:
        yield
    except ValueError as error:
        raise DamagedError(error) from error
