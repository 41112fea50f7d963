"""Indexed pictures: a chain of units in colour space is the palette, and each pixel keeps its winner."""

from numbers import Integral, Real
from pathlib import Path

import numpy as np
from PIL import Image

from ..atomic import replacing
from ..engine import threads
from ..engine.search import Search
from ..engine.source import Source
from ..engine.space import Space
from ..grid import Grid
from ..notes import warn
from ..types import FilePath, Indices
from .colors import Histogram, from_points, to_points
from .dithering import diffuse
from .growing import grow, refine
from .indexed_png import smallest_png
from .ordering import train_map
from .pictures import Picture, PictureLike, Pixels, as_picture

_FEWEST_CELLS, _CELLS_PER_COLOR = 4000, 32
_MOST_FINE_CELLS = 1 << 16
# An entry is made opaque if this share of its pixels is.
_OPAQUE_SHARE = 0.2


def palette(
    pixels: PictureLike, colors: int = 256, *, dither: float = 0.0, binary_alpha: bool = False
) -> Image.Image:
    """Reduce a picture to a few colours, as a Pillow image in mode P; exact if `colors` suffice.

    The colours are the units of a chain that grows and sheds units as in breathing k-means (Fritzke 2020).

    Parameters
    ----------
    pixels : a path, a Pillow image, or a uint8 array of shape (height, width) or (height, width, 1 to 4)
    colors : the most colours to use, from 2 to 256; each level of transparency counts
    dither : how much of each pixel's error goes to its neighbours, from 0 to 1 (Floyd-Steinberg)
    binary_alpha : make each pixel opaque or clear first, as GIF needs
    """
    if not isinstance(colors, Integral) or not 2 <= colors <= 256:
        raise ValueError(f"colors must be a whole number from 2 to 256, not {colors!r}.")
    if not isinstance(dither, Real) or not 0 <= dither <= 1:
        raise ValueError(f"dither must be a number from 0 to 1, not {dither!r}.")
    picture = as_picture(pixels)
    if picture.profile_space != b"RGB ":  # a palette is RGB, which a grey profile does not describe
        picture = picture.in_srgb()
    histogram, numbers = Histogram.of(_all_or_nothing(picture.pixels) if binary_alpha else picture.pixels)
    with threads.serial_blas():
        if len(histogram.colors) <= colors:
            order = _chain_order(histogram.colors)
            entries, indices = histogram.colors[order], np.argsort(order).astype(np.uint8)[numbers]
        else:
            entries = _train(histogram, int(colors))
            entries = entries[_chain_order(entries)]
            indices = _winners(histogram, entries).astype(np.uint8)[numbers]
            if dither:
                diffuse(histogram, numbers, entries, indices, float(dither))
    image = Image.fromarray(indices)
    image.putpalette(entries[:, :3].tobytes())
    if alphas := entries[:, 3].tobytes().rstrip(b"\xff"):
        image.info["transparency"] = len(alphas) - 1 if alphas.lstrip(b"\xff") == b"\0" else alphas
    if picture.profile:
        image.info["icc_profile"] = picture.profile
    return image


def save_palette(
    pixels: PictureLike, path: FilePath, colors: int = 256, *, dither: float = 0.0
) -> Image.Image:
    """Write `palette` as a .png or .gif file, as small as we can make it, and return the image.

    The other parameters are those of `palette`.
    GIF has neither profiles nor partial transparency: colours become sRGB, and pixels opaque or clear.
    """
    is_gif, picture = _format_of(path) == ".gif", as_picture(pixels)
    image = palette(picture.in_srgb() if is_gif else picture, colors, dither=dither, binary_alpha=is_gif)
    with replacing(path) as draft:
        if is_gif:
            image.save(draft, "GIF", interlace=False)
        else:
            draft.write_bytes(smallest_png(image))
    if is_gif and picture.has_alpha and (picture.pixels[:, :, -1] % 255).any():
        warn("GIF has no partial transparency: each pixel is now opaque or clear. PNG keeps it.")
    return image


def _format_of(path: FilePath) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in (".png", ".gif"):
        raise ValueError(f"Cannot write {path}: the name of an indexed image must end in .png or .gif.")
    return suffix


def _all_or_nothing(pixels: Pixels) -> Pixels:
    if not Picture(pixels).has_alpha:
        return pixels
    opaque = pixels[:, :, -1:] >= 128
    return np.dstack([pixels[:, :, :-1] * opaque, opaque * np.uint8(255)])


def _train(histogram: Histogram, n_colors: int) -> Pixels:
    """The RGBA entries. Clear pixels, whatever colours they hide, share one of their own."""
    visible = histogram.only(histogram.colors[:, 3] > 0)
    clear = np.zeros((int(visible is not histogram), 4), np.uint8)
    n_units = n_colors - len(clear)
    if len(visible.colors) <= n_units:
        return np.vstack([clear, visible.colors])
    coarse = visible.coarsened(max(_FEWEST_CELLS, _CELLS_PER_COLOR * n_units))
    entries = from_points(refine(visible.coarsened(_MOST_FINE_CELLS), grow(coarse, n_units), 7).codebook)
    if histogram.has_alpha and (opaque := visible.colors[:, 3] == 255).any():
        winners = _nearest(visible, entries)
        won, won_opaque = (np.bincount(winners, visible.counts * w, len(entries)) for w in (1, opaque))
        shares = won_opaque / np.maximum(won, 1)
        entries[shares >= min(_OPAQUE_SHARE, shares.max()), 3] = 255
    return np.unique(np.vstack([clear, entries]), axis=0)


def _winners(histogram: Histogram, entries: Pixels) -> Indices:
    """Each colour's entry. An opaque colour gets an opaque one."""
    winners, opaque = _nearest(histogram, entries), np.flatnonzero(entries[:, 3] == 255)
    if histogram.has_alpha and (wrong := (histogram.colors[:, 3] == 255) & (entries[winners, 3] < 255)).any():
        winners[wrong] = opaque[_nearest(histogram.only(wrong), entries[opaque])]
    return winners


def _nearest(histogram: Histogram, entries: Pixels) -> Indices:
    points = to_points(entries, histogram.has_alpha).astype(np.float64)
    return Search(points, Space.unscaled(points.shape[1])).predict(histogram.source)


def _chain_order(entries: Pixels) -> Indices:
    """Sorts the entries along a map of one row, so that similar colours get similar indices."""
    points, n_units = to_points(entries, True), len(entries) // 4 + 2
    chain = train_map(Source(points), Grid((1, n_units), "rectangular"), max(n_units / 64, 0.7), 6)
    units = Search(chain, Space.unscaled(4)).predict(Source(points))
    along = (points * np.gradient(chain, axis=0)[units]).sum(axis=1)
    return np.lexsort([along, units, entries[:, 3] == 255])  # PNG lists alphas up to the last below 255
