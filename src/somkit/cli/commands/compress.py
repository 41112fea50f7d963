"""somkit compress"""

from pathlib import Path
from typing import Literal

from ...atomic import replacing
from ...workflow.outputs import check_outputs, check_suffix
from ..images import Compare, ImagePath, print_result, write_comparison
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
    check_outputs([output, compare, codebook], inputs=[picture])
    check_suffix(output, ".somz")
    check_suffix(compare, ".png")
    check_suffix(codebook, ".png", ".svg", ".pdf")
    if codebook and method != "blocks":
        raise ValueError("--codebook draws the tiles of --method blocks. Add that option.")

    from ... import image
    from ...image.pictures import as_picture

    original = as_picture(picture)
    data = image.compress(original, quality, psnr=psnr, size=size, method=method)
    result = as_picture(image.decompress(data))
    with replacing(output) as draft:
        draft.write_bytes(data)
    write_comparison(original, result, compare)
    if codebook:
        from ...plot.canvas import save, without_pyplot

        with without_pyplot():
            save(image.plot_codebook(data), codebook)
    print_result(original, result, picture, output, json)
