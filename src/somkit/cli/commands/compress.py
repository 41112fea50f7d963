"""somkit compress"""

from pathlib import Path
from typing import Literal

from ..images import Compare, ImagePath, print_savings
from ..options import Json, Output


def compress(
    picture: ImagePath,
    /,
    *,
    output: Output,
    quality: float | None = None,
    psnr: float | None = None,
    size: str | None = None,
    method: Literal["wavelet", "blocks"] = "wavelet",
    compare: Compare = None,
    codebook: Path | None = None,
    json: Json = False,
) -> None:
    """Compress a picture into a .somz file that `somkit decompress` opens.

    Parameters
    ----------
    output
        The .somz file to write.
    quality
        From 1 to 100; 75 unless --psnr or --size is given.
    psnr
        Reach at least this many decibels.
    size
        Use at most this many bytes, such as 50kB.
    method
        Code wavelet coefficients, or quantise blocks of pixels with a map, which is worse than JPEG.
    codebook
        With --method blocks, also draw the map as tiles: .png, .svg or .pdf.
    """
    from ...workflow.images import write_compressed

    facts = write_compressed(picture, output, compare, codebook, (quality, psnr, size), method)
    print_savings(json, facts, picture, "Lower --quality, or set --size")
