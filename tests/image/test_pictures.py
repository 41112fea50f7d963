import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from somkit.image.pictures import as_picture


def png(width, height, depth, color_type, rows):
    """Pillow cannot write 16-bit colour."""
    header = struct.pack(">IIBBBBB", width, height, depth, color_type, 0, 0, 0)
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND"]
    parts = (
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(parts)


def saved(picture, kind, **options):
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


RED, BLUE = Image.new("RGB", (4, 4), "red"), Image.new("RGB", (4, 4), "blue")
NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (40, 40), np.uint8))
EIGHT_BITS, SIXTEEN_BITS = struct.pack("<3H", 8, 8, 8), struct.pack("<3H", 16, 16, 16)
REFUSED = {
    "grey png": (png(1, 1, 16, 0, bytes(3)), "16-bit"),
    "rgb png": (png(1, 1, 16, 2, bytes(7)), "16-bit"),
    "grey and alpha png": (png(1, 1, 16, 4, bytes(5)), "16-bit"),
    "rgb ppm": (b"P6 1 1 65535 " + bytes(6), "16-bit"),
    "rgb tiff": (saved(RED, "TIFF").replace(EIGHT_BITS, SIXTEEN_BITS), "16-bit"),
    "float tiff": (saved(Image.new("F", (4, 4)), "TIFF"), "floating-point"),
    "cmyk": (saved(RED.convert("CMYK"), "JPEG"), "CMYK"),
    **{
        kind: (saved(RED, kind, save_all=True, append_images=[BLUE]), "animated")
        for kind in ("GIF", "PNG", "TIFF")
    },
    "huge": (png(60_000, 60_000, 8, 0, b""), "limit"),
    "large": (png(12_000, 12_000, 8, 0, b""), "limit"),
    "cut short": (saved(NOISE, "PNG")[:900], "damaged"),
    "text": (b"a,b\n1,2\n", "not an image"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_what_would_be_flattened_or_cannot_be_read_is_refused_by_name(tmp_path, case):
    content, cause = REFUSED[case]
    (tmp_path / "picture").write_bytes(content)
    with pytest.raises(ValueError, match=cause):
        as_picture(tmp_path / "picture")


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros((4, 4), np.uint16), "16-bit"),
        (np.zeros((4, 4, 3)), "float64"),
        (np.zeros((0, 4), np.uint8), "no pixels"),
        (np.zeros((3, 9, 9), np.uint8), "shape"),
    ],
)
def test_bad_arrays_are_refused_by_name(array, cause):
    with pytest.raises(ValueError, match=cause):
        as_picture(array)


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "WEBP"])
def test_exif_orientation_is_applied_once(tmp_path, scene, kind):
    exif, pixels = Image.Exif(), scene(5, 9)
    exif[0x0112] = 6
    Image.fromarray(pixels).save(tmp_path / "picture", kind, exif=exif, lossless=True)
    assert np.array_equal(as_picture(tmp_path / "picture").pixels, np.rot90(pixels, -1))


def test_palettes_bilevel_pictures_and_colour_keys_are_expanded(tmp_path):
    def read(picture, kind, **options):
        picture.save(tmp_path / "picture", kind, **options)
        return as_picture(tmp_path / "picture").pixels[0, 0].tolist()

    assert read(RED.quantize(), "GIF") == [255, 0, 0]
    assert read(RED.quantize(), "PNG", transparency=b"\x40") == [255, 0, 0, 64]
    assert read(RED, "PNG", transparency=(255, 0, 0)) == [255, 0, 0, 0]
    assert read(Image.new("1", (2, 2), 1), "PPM") == read(Image.new("1", (2, 2), 1), "TIFF") == [255]
    assert read(RED, "MPO", save_all=True, append_images=[BLUE])[0] > 250
