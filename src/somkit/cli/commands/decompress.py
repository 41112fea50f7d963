"""somkit decompress"""

from pathlib import Path

from ..options import Json, Output
from ..terminal import print_result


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
    from ...workflow.images import write_decompressed

    facts = write_decompressed(file, output, max_pixels)
    print_result(json, facts, [("Picture", "{width} x {height}, {mode}".format_map(facts))])
