"""Palettes and the codec beside their peers: python benchmarks/images.py PART PICTURE_OR_FOLDER...

palettes  PSNR, time and PNG size beside libimagequant (pip install imagequant)
codec     PSNR at equal size beside JPEG, WebP and JPEG 2000; --figure draws the curves
parts     how many more bytes the codec needs, at equal PSNR, without each of its parts
speed     seconds to compress and decompress, in Python and through the command line
scale     seconds and peak memory on the first picture, mirrored out to 24 megapixels
"""

import argparse
import io
import resource
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path
from unittest import mock

import numpy as np
from PIL import Image

from somkit import image
from somkit.image.wavelet import quantizer, smoothing, transform

RATES = (0.25, 0.5, 1, 2)
CURVE_RATES = np.geomspace(0.125, 4, 21)


def best_of(repeats, *jobs):
    return np.min([[timeit.timeit(job, number=1) for job in jobs] for _ in range(repeats)], axis=0)


def read(file):
    return np.asarray(Image.open(file).convert("RGB"))


def psnr(original, result):
    return 10 * np.log10(255**2 / np.mean((original.astype(np.float64) - result) ** 2))


def saved(picture, kind, **options):
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def compare_palettes(pixels, colors):
    """Our PSNR and theirs, our time and theirs, and our PNG's size over theirs at our PSNR."""
    import imagequant

    height, width, _ = pixels.shape
    raw = Image.fromarray(pixels).convert("RGBA").tobytes()

    def peer(n_colors):
        return imagequant.quantize_raw_rgba_bytes(raw, width, height, dithering_level=0, max_colors=n_colors)

    def measure_peer(n_colors):
        indices, entries = peer(n_colors)
        picture = Image.frombytes("P", (width, height), indices)
        picture.putpalette(np.reshape(entries, (-1, 4))[:n_colors, :3].astype(np.uint8).tobytes())
        data = saved(picture, "PNG", optimize=True)
        return psnr(pixels, read(io.BytesIO(data))), len(data)

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "ours.png")
        image.save_palette(pixels, path, colors)
        ours, size = psnr(pixels, read(path)), path.stat().st_size
    times = best_of(5, lambda: image.palette(pixels, colors), lambda: peer(colors))
    # The peer's size at our PSNR continues the line from three quarters of the colours.
    (fewer, fewer_size), (theirs, their_size) = measure_peer(colors * 3 // 4), measure_peer(colors)
    equal_size = their_size + (ours - theirs) * (their_size - fewer_size) / (theirs - fewer)
    return ours, theirs, *times, size / their_size, size / equal_size


def palettes(pictures, _):
    print_row("Picture", "Colours", "dB", "libimagequant", "ms", "libimagequant", "Size", "At equal PSNR")
    for colors in (16, 64, 256):
        results = {name: compare_palettes(pixels, colors) for name, pixels in pictures.items()}
        results["mean"] = np.mean(list(results.values()), axis=0)
        for name, (ours, theirs, our_time, their_time, *sizes) in results.items():
            times = (f"{1000 * seconds:.0f}" for seconds in (our_time, their_time))
            print_row(
                name, colors, f"{ours:.2f}", f"{theirs:.2f}", *times, *(f"{size:.0%}" for size in sizes)
            )


def pillow_codec(kind, settings, **fixed):
    def files(pixels):
        for setting in settings:
            data = saved(Image.fromarray(pixels), kind, **setting, **fixed)
            yield data, read(io.BytesIO(data))

    return files


def our_codec(goals):
    def files(pixels):
        for goal in goals(pixels[..., 0].size):
            data = image.compress(pixels, **goal)
            yield data, np.asarray(image.decompress(data))

    return files


def qualities(*values):
    return [{"quality": value} for value in values]


CODECS = {
    "somkit": our_codec(lambda n_pixels: [{"size": int(rate * n_pixels / 8)} for rate in CURVE_RATES[::2]]),
    "JPEG 2000": pillow_codec(
        "JPEG2000",
        [{"quality_layers": [24 / rate]} for rate in CURVE_RATES[::2]],
        irreversible=True,
        mct=1,
        no_jp2=True,
    ),
    "WebP": pillow_codec(
        "WEBP", qualities(0, 1, 3, 6, 12, 20, 35, 50, 65, 75, 82, 88, 92, 96, 100), method=6
    ),
    "JPEG": pillow_codec("JPEG", qualities(*range(1, 20), *range(20, 90, 5), *range(90, 101)), optimize=True),
    "JPEG 4:4:4": pillow_codec(
        "JPEG", qualities(*range(1, 20), *range(20, 100, 3)), optimize=True, subsampling=0
    ),
    "somkit blocks": our_codec(
        lambda _: [{"method": "blocks", "quality": max(q, 1)} for q in range(0, 101, 10)]
    ),
}


def curve(files, pixels):
    """The PSNR at each of CURVE_RATES, between the nearest real files; NaN outside their range."""
    points = sorted(
        (8 * len(data) / pixels[..., 0].size, psnr(pixels, result)) for data, result in files(pixels)
    )
    rates, decibels = np.transpose(points)
    log_rates = np.log(rates)
    log_rates[[0, -1]] += -0.01, 0.01  # a codec stops a few bytes from the rate that it is given
    return np.interp(np.log(CURVE_RATES), log_rates, np.maximum.accumulate(decibels), np.nan, np.nan)


def codec(pictures, figure):
    curves = {
        name: np.array([curve(files, pixels) for pixels in pictures.values()])
        for name, files in CODECS.items()
    }
    columns = [np.abs(CURVE_RATES - rate).argmin() for rate in RATES]
    print_row("Picture", "Codec", *(f"{rate} bits" for rate in RATES))
    for number, picture in enumerate([*pictures, "mean"]):
        for name, rows in curves.items():
            row = np.vstack([rows, rows.mean(axis=0)])[number, columns]
            print_row(picture, name, *("-" if np.isnan(value) else f"{value:.2f}" for value in row))
    if figure:
        draw(curves, figure)


def draw(curves, path):
    from matplotlib.figure import Figure

    figure = Figure((10, 4.2), layout="constrained")
    absolute, relative = figure.subplots(1, 2)
    for name, rows in curves.items():
        style = {"label": name, "linewidth": 2.5 if name == "somkit" else 1.3}
        absolute.plot(CURVE_RATES, rows.mean(axis=0), **style)
        relative.plot(CURVE_RATES, (rows - curves["JPEG"]).mean(axis=0), **style)
    for ax, label in (
        (absolute, f"PSNR in dB, mean of {len(rows)} photographs"),
        (relative, "dB above JPEG"),
    ):
        ax.set(xscale="log", xlabel="Bits a pixel", ylabel=label)
        ax.set_xticks(CURVE_RATES[::4], [f"{rate:g}" for rate in CURVE_RATES[::4]])
        ax.minorticks_off()
        ax.grid(alpha=0.3)
    absolute.legend()
    figure.savefig(path, dpi=110)


WITHOUT = {
    "the price of bits": (quantizer, "_PRICE_OF_A_BIT", 0),
    "the last filter": (smoothing, "fit", lambda *_: np.zeros(smoothing.SHAPE, np.int8)),
    "the picture's own colour axes": (transform, "color_axes", lambda _: np.int8([[73] * 3, [90, 0, -90]])),
}


def parts(pictures, _):
    def log_sizes(pixels):
        return np.log([len(image.compress(pixels, psnr=least)) for least in (32, 36, 40)])

    whole = np.mean([log_sizes(pixels) for pixels in pictures.values()])
    for name, change in WITHOUT.items():
        with mock.patch.object(*change):
            print_row(name, f"{np.expm1(np.mean([log_sizes(p) for p in pictures.values()]) - whole):+.1%}")


def time_codec(pixels, **goal):
    data = image.compress(pixels, **goal)
    return best_of(3, lambda: image.compress(pixels, **goal), lambda: image.decompress(data))


def speed(pictures, _):
    print_row("Goal", "Compress, mean s", "Slowest", "Decompress, mean s", "Slowest")
    goals = {"quality 75": lambda _: {}, "35 dB": lambda _: {"psnr": 35}}
    goals |= {f"{rate} bits": lambda n, rate=rate: {"size": int(rate * n / 8)} for rate in RATES}
    for name, goal in goals.items():
        times = np.array([time_codec(pixels, **goal(pixels[..., 0].size)) for pixels in pictures.values()])
        print_row(name, *(f"{summary(column):.3f}" for column in times.T for summary in (np.mean, np.max)))
    run_commands(next(iter(pictures.values())), repeats=2)


def scale(pictures, _):
    pixels = next(iter(pictures.values()))
    for height, width in ((2000, 3000), (4000, 6000)):
        padding = (0, max(height - len(pixels), 0)), (0, max(width - pixels.shape[1], 0)), (0, 0)
        print(f"{width} x {height}")
        run_commands(np.pad(pixels, padding, "symmetric")[:height, :width], repeats=1)


def run_commands(pixels, repeats):
    commands = ("palette in.bmp -o few.png", "compress in.bmp -o a.somz", "decompress a.somz -o back.png")
    with tempfile.TemporaryDirectory() as folder:
        Image.fromarray(pixels).save(Path(folder, "in.bmp"))
        for command in commands:
            words = [sys.executable, "-m", "somkit", *command.split()]
            (seconds,) = best_of(
                repeats, lambda w=words: subprocess.run(w, cwd=folder, check=True, capture_output=True)
            )
            peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9
            print(f"somkit {command}: {seconds:.2f} s; greatest peak memory so far {peak:.2f} GB", flush=True)


def main():
    tasks = {part.__name__: part for part in (palettes, codec, parts, speed, scale)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", choices=tasks)
    parser.add_argument("pictures", type=Path, nargs="+")
    parser.add_argument("--figure", type=Path)
    arguments = parser.parse_args()
    files = [
        file
        for path in arguments.pictures
        for file in (sorted(path.glob("*.png")) if path.is_dir() else [path])
    ]
    if not files:
        parser.error("there are no .png files in that folder")
    tasks[arguments.part]({file.stem: read(file) for file in files}, arguments.figure)


if __name__ == "__main__":
    main()
