"""What the image commands share."""

import math
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from .terminal import Facts, Fields, print_note, print_result

ImagePath = Annotated[Path, Parameter(help="A PNG, JPEG, WebP, TIFF, GIF, BMP or PPM picture.")]
Compare = Annotated[Path | None, Parameter(help="Also write a .png with the original beside the result.")]


def print_savings(json: bool, facts: Facts, source: Path, advice: str) -> None:
    """Print how small the output is and how true to the picture, and any `advice` if it is no smaller."""
    if facts["bytes"] >= facts["input_bytes"]:
        print_note(f"{facts['output']} is not smaller than {source}. {advice}.")
    fields: Fields = [
        ("Picture", f"{facts['width']} x {facts['height']}, {facts['input_bytes']:,} bytes"),
        ("Colours", facts.get("colors")),
        ("Size", f"{facts['bytes']:,} bytes, {facts['bits_per_pixel']:.3f} bits a pixel"),
        ("Ratio", f"{facts['ratio']:.1f} to 1 against the raw pixels"),
        ("PSNR", "exact" if facts["psnr"] == math.inf else f"{facts['psnr']:.2f} dB"),
        ("SSIM", f"{facts['ssim']:.4f}"),
    ]
    print_result(json, facts, fields)
