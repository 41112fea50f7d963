"""somkit decompress"""

from pathlib import Path

from ...workflow.outputs import check_outputs, check_suffix
from ..options import Json, Output
from ..terminal import print_fields, print_json


def decompress(file: Path, /, *, output: Output, max_pixels: int | None = None, json: Json = False) -> None:
    """Turn a .somz file back into a picture.

    Parameters
    ----------
    file
        A file from `somkit compress`.
    output
        The picture to write: .png, .tif or .tiff.
    max_pixels
        Refuse a picture with more pixels than this. A small file can describe a huge picture.
    """
    check_outputs([output], inputs=[file])
    check_suffix(output, ".png", ".tif", ".tiff")

    from ... import image
    from ...image.container import read_file
    from ...image.pictures import MAX_PIXELS, as_picture

    decoded = image.decompress(read_file(file), max_pixels=MAX_PIXELS if max_pixels is None else max_pixels)
    as_picture(decoded).save(output)
    if json:
        print_json(
            {"output": str(output), "width": decoded.width, "height": decoded.height, "mode": decoded.mode}
        )
    else:
        print_fields([("Picture", f"{decoded.width} x {decoded.height}, {decoded.mode}"), ("Saved", output)])
