"""somkit palette"""

from ...workflow.outputs import check_outputs, check_suffix
from ..images import Compare, ImagePath, print_result, write_comparison
from ..options import Json, Output


def palette(
    picture: ImagePath,
    /,
    *,
    output: Output,
    colors: int = 256,
    dither: bool = False,
    compare: Compare = None,
    json: Json = False,
) -> None:
    """Reduce a picture to a few colours, as an indexed PNG or GIF that opens anywhere.

    Parameters
    ----------
    output
        The picture to write: .png or .gif.
    colors
        The most colours to use, from 2 to 256.
    dither
        Hide bands in smooth areas with fine noise. The file grows, and the PSNR falls.
    """
    check_outputs([output, compare], inputs=[picture])
    check_suffix(output, ".png", ".gif")
    check_suffix(compare, ".png")

    from ...image import save_palette
    from ...image.pictures import as_picture

    original = as_picture(picture)
    indexed = save_palette(original, output, colors, dither=float(dither))
    result = as_picture(indexed)
    write_comparison(original, result, compare)
    print_result(original, result, picture, output, json, colors=len(indexed.getcolors() or ()))
