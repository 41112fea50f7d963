"""A result against its original, as a viewer would show the two."""

import numpy as np
from PIL import Image

from .fidelity import psnr, ssim
from .pictures import Picture, Pixels, as_picture

_GAP = 8


def measures(original: Picture, result: Picture, as_seen: bool) -> dict[str, float]:
    """PSNR and SSIM of the colour channels or, `as_seen`, of the pictures over black and over white."""
    pair = _in_one_space(original, result)
    views = list(map(_over_black_and_white, pair)) if as_seen and original.has_alpha else pair
    return {"psnr": psnr(*views), "ssim": ssim(*views)}


def side_by_side(original: Picture, result: Picture) -> Picture:
    """The original on the left and the result on the right, pixel for pixel."""
    pair = _in_one_space(original, result)
    mode = ("L" if result.color.shape[2] == 1 else "RGB") + "A" * original.has_alpha
    left, right = (as_picture(picture.to_image().convert(mode)).pixels for picture in pair)
    return Picture(
        np.hstack([left, np.full((len(left), _GAP, len(mode)), 255, np.uint8), right]), result.profile
    )


def _in_one_space(original: Picture, result: Picture) -> list[Picture]:
    return [original if result.profile else original.in_srgb(), result]


def _over_black_and_white(picture: Picture) -> Pixels:
    image = picture.to_image().convert("RGBA")
    views = (Image.alpha_composite(Image.new("RGBA", image.size, back), image) for back in ("black", "white"))
    return np.vstack([np.asarray(view)[:, :, :3] for view in views])
