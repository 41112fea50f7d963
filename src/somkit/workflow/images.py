"""From one picture file to another, as the image commands do it."""

from pathlib import Path

from .. import image
from ..atomic import replacing
from ..image.container import read_file
from ..image.pictures import MAX_PIXELS, Picture, as_picture
from .outputs import check_outputs, check_suffix

type Facts = dict[str, object]


def write_palette(source: Path, output: Path, compare: Path | None, colors: int, dither: bool) -> Facts:
    """Write an indexed picture, and in `compare` the original beside it. Returns its size and fidelity."""
    check_outputs([output, compare], inputs=[source])
    check_suffix(output, ".png", ".gif")
    check_suffix(compare, ".png")
    original = as_picture(source)
    indexed = image.save_palette(original, output, colors, dither=float(dither))
    facts = _compared(original, as_picture(indexed), source, output, compare, as_seen=True)
    return facts | {"colors": len(indexed.getcolors() or ())}


def write_compressed(
    source: Path,
    output: Path,
    compare: Path | None,
    codebook: Path | None,
    goal: tuple[float | None, float | None, str | None],
    method: str,
) -> Facts:
    """As `write_palette`, for a .somz file. `goal` is the quality, the PSNR and the size, as given."""
    check_outputs([output, compare, codebook], inputs=[source])
    check_suffix(output, ".somz")
    check_suffix(compare, ".png")
    check_suffix(codebook, ".png", ".svg", ".pdf")
    if codebook and method != "blocks":
        raise ValueError("--codebook draws the tiles of --method blocks. Add that option.")
    original, (quality, psnr, size) = as_picture(source), goal
    data = image.compress(original, quality, psnr=psnr, size=size, method=method)
    result = as_picture(image.decompress(data))
    with replacing(output) as draft:
        draft.write_bytes(data)
    if codebook:
        from ..plot.canvas import save, without_pyplot

        with without_pyplot():
            save(image.plot_codebook(data), codebook)
    return _compared(original, result, source, output, compare, as_seen=False)


def write_decompressed(source: Path, output: Path, max_pixels: int | None) -> Facts:
    """Write the picture in a .somz file. Returns its sides and its mode."""
    check_outputs([output], inputs=[source])
    check_suffix(output, ".png", ".tif", ".tiff")
    decoded = image.decompress(read_file(source), max_pixels=MAX_PIXELS if max_pixels is None else max_pixels)
    as_picture(decoded).save(output)
    return {"output": output, "width": decoded.width, "height": decoded.height, "mode": decoded.mode}


def _compared(
    original: Picture, result: Picture, source: Path, output: Path, compare: Path | None, as_seen: bool
) -> Facts:
    from ..image.comparison import measures, side_by_side  # decompressing needs none of its kernels

    if compare is not None:
        side_by_side(original, result).save(compare)
    (height, width, _), n_bytes = original.pixels.shape, output.stat().st_size
    return {
        "output": output,
        "width": width,
        "height": height,
        "bytes": n_bytes,
        "input_bytes": source.stat().st_size,
        "bits_per_pixel": 8 * n_bytes / (height * width),
        "ratio": original.pixels.size / n_bytes,
        **measures(original, result, as_seen),
    }
