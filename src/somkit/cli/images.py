"""What the image commands share."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from .terminal import print_fields, print_json, print_note

if TYPE_CHECKING:
    from ..image.pictures import Picture

ImagePath = Annotated[Path, Parameter(help="A PNG, JPEG, WebP, TIFF, GIF, BMP or PPM picture.")]
Compare = Annotated[Path | None, Parameter(help="Also write a .png with the original beside the result.")]


def write_comparison(original: Picture, result: Picture, path: Path | None) -> None:
    if path is not None:
        from ..image.comparison import side_by_side

        side_by_side(original, result).save(path)


def print_result(
    original: Picture, result: Picture, source: Path, output: Path, json: bool, colors: int | None = None
) -> None:
    """Print how small `output` is and how true to the original. Only a palette has `colors`."""
    from ..image.comparison import measures

    height, width, _ = original.pixels.shape
    n_bytes = output.stat().st_size
    facts = {
        "output": str(output),
        "width": width,
        "height": height,
        "bytes": n_bytes,
        "input_bytes": source.stat().st_size,
        "bits_per_pixel": 8 * n_bytes / (height * width),
        "ratio": original.pixels.size / n_bytes,
        **measures(original, result, as_seen=colors is not None),
    }
    if n_bytes >= facts["input_bytes"]:
        advice = (
            "Lower --quality, or set --size" if colors is None else "Lower --colors, or use `somkit compress`"
        )
        print_note(f"{output} is not smaller than {source}. {advice}.")
    if json:
        return print_json(facts if colors is None else {**facts, "colors": colors})
    return print_fields(
        [
            ("Picture", f"{width} x {height}, {facts['input_bytes']:,} bytes"),
            ("Colours", colors),
            ("Size", f"{n_bytes:,} bytes, {facts['bits_per_pixel']:.3f} bits a pixel"),
            ("Ratio", f"{facts['ratio']:.1f} to 1 against the raw pixels"),
            ("PSNR", "exact" if facts["psnr"] == math.inf else f"{facts['psnr']:.2f} dB"),
            ("SSIM", f"{facts['ssim']:.4f}"),
            ("Saved", output),
        ]
    )
