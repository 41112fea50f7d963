"""somkit palette"""

from ..images import Compare, ImagePath, print_savings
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
    from ...workflow.images import write_palette

    facts = write_palette(picture, output, compare, colors, dither)
    print_savings(json, facts, picture, "Lower --colors, or use `somkit compress`")
