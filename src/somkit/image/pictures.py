"""Turns a file, a Pillow image or an array into upright 8-bit pixels, or says why it cannot."""

import io
import os
import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from ..atomic import replacing
from ..types import FilePath

Pixels = NDArray[np.uint8]
type PictureLike = FilePath | Image.Image | ArrayLike | Picture

MAX_PIXELS = 1 << 27
MAX_SIDE = 65_535

# Pillow cuts deep colour to 8 bits as it reads. For these formats we can tell when it would.
_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP", "PPM")
_REFUSED_MODES = {"I": "16-bit or 32-bit", "F": "floating-point", "CMYK": "CMYK", "LAB": "Lab", "HSV": "HSV"}


@dataclass(frozen=True)
class Picture:
    """Pixels of shape (height, width, channels): grey or RGB, then perhaps alpha. `profile` is ICC data."""

    pixels: Pixels
    profile: bytes = b""

    @property
    def has_alpha(self) -> bool:
        return self.pixels.shape[2] % 2 == 0

    @property
    def color(self) -> Pixels:
        return self.pixels[:, :, :-1] if self.has_alpha else self.pixels

    @property
    def profile_space(self) -> bytes:
        return self.profile[16:20]

    def to_image(self) -> Image.Image:
        image = Image.fromarray(self.pixels[:, :, 0] if self.pixels.shape[2] == 1 else self.pixels)
        if self.profile:
            image.info["icc_profile"] = self.profile
        return image

    def save(self, path: FilePath) -> None:
        """Write a file in the format that its name says, with the profile."""
        with replacing(path) as draft:
            # PNG's usual level 6 takes longer than decoding did, for a file of about the same size.
            self.to_image().save(draft, compress_level=3)

    def in_srgb(self) -> Picture:
        """The same colours in sRGB, for a file that cannot hold the profile."""
        if self.profile_space != (b"GRAY" if self.color.shape[2] == 1 else b"RGB "):
            return Picture(self.pixels)  # viewers too ignore a profile for another kind of colour
        from PIL import ImageCms

        try:
            source, srgb = ImageCms.ImageCmsProfile(io.BytesIO(self.profile)), ImageCms.createProfile("sRGB")
            color = ImageCms.profileToProfile(Picture(self.color).to_image(), source, srgb, outputMode="RGB")
        except (OSError, ImageCms.PyCMSError) as error:
            raise ValueError(f"The image's colour profile cannot be used: {error}.") from None
        return Picture(np.dstack([np.asarray(color), self.pixels[:, :, self.color.shape[2] :]]))


def as_picture(source: PictureLike) -> Picture:
    """Accepts a path, a Pillow image, or an array of shape (height, width) or (height, width, 1 to 4)."""
    if isinstance(source, Picture):
        return source
    if isinstance(source, str | os.PathLike):
        return _read(source)
    return _from_image(source) if isinstance(source, Image.Image) else _from_array(np.asarray(source))


def check_size(height: int, width: int, max_pixels: int = MAX_PIXELS) -> None:
    if height < 1 or width < 1:
        raise ValueError(f"An image of {width} x {height} has no pixels.")
    if max(height, width) > MAX_SIDE or height * width > max_pixels:
        raise ValueError(
            f"An image of {width} x {height} is past the limit of {max_pixels:,} pixels, {MAX_SIDE:,} a side."
        )


def _read(path: FilePath) -> Picture:
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(path, formats=_FORMATS)
        with image:
            return _from_image(image)
    except UnidentifiedImageError:
        raise ValueError(f"{path} is not an image in one of these formats: {', '.join(_FORMATS)}.") from None
    except Image.DecompressionBombError:
        raise ValueError(f"{path} is past the limit of {MAX_PIXELS:,} pixels.") from None
    except (OSError, SyntaxError, EOFError) as error:
        if getattr(error, "errno", None):
            raise
        raise ValueError(f"{path} is damaged: {error}.") from None


def _from_image(image: Image.Image) -> Picture:
    check_size(image.height, image.width)
    kind = "16-bit" if _is_deep(image) else _REFUSED_MODES.get(image.mode)
    if kind:
        raise ValueError(f"This is a {kind} image. Only 8-bit grey and RGB are supported: convert it first.")
    # A camera's JPEG may carry previews, which Pillow counts as frames.
    if image.format != "MPO" and getattr(image, "is_animated", False):
        raise ValueError("This image is animated or has several pages. Save the frame that you want first.")
    profile = image.info.get("icc_profile") or b""
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        image = ImageOps.exif_transpose(image)
    mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    mode += "A" * image.has_transparency_data
    return Picture(np.atleast_3d(np.asarray(image if image.mode == mode else image.convert(mode))), profile)


def _is_deep(image: Image.Image) -> bool:
    """Whether the samples have more than 8 bits, in memory or in the file that is yet to be read."""
    if image.format == "TIFF":
        bits = np.max(image.getexif().get(ExifTags.Base.BitsPerSample, 8))
        return bool(bits > 8) and image.mode not in _REFUSED_MODES
    for tile in getattr(image, "tile", ()):
        if image.format == "PNG" and ";16" in tile.args:
            return True
        if tile.codec_name.startswith("ppm") and isinstance(tile.args, tuple) and tile.args[-1] > 255:
            return True
    return image.mode.startswith("I;16")


def _from_array(array: NDArray[np.generic]) -> Picture:
    if array.ndim not in (2, 3) or (array.ndim == 3 and not 1 <= array.shape[2] <= 4):
        raise ValueError(
            f"Pixels need the shape (height, width) or (height, width, 1 to 4), not {array.shape}."
        )
    check_size(*array.shape[:2])
    if array.dtype != np.uint8:
        depth = " (16-bit)" if array.dtype == np.uint16 else ""
        raise ValueError(
            f"Pixels must be uint8, from 0 to 255, not {array.dtype}{depth}. Convert them first."
        )
    return Picture(np.atleast_3d(array).view(np.uint8))
