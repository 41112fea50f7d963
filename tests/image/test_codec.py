import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageCms

from somkit import image
from somkit.engine import threads
from somkit.image import blocks
from somkit.image.targets import parse_size
from somkit.image.wavelet import method, stripes

STORED = Path(__file__).parent / "stored"


def round_trip(pixels, **options):
    return np.atleast_3d(image.decompress(image.compress(pixels, **options)))


@pytest.mark.parametrize("bits_per_pixel", [0.5, 2])
def test_beats_jpeg_of_the_same_size(photo, bits_per_pixel):
    for quality in range(1, 100):
        file = io.BytesIO()
        Image.fromarray(photo).save(file, "JPEG", quality=quality, optimize=True)
        if file.tell() * 8 >= bits_per_pixel * photo[..., 0].size:
            break
    jpeg_size = file.tell()
    assert image.psnr(photo, round_trip(photo, size=jpeg_size)) > image.psnr(photo, Image.open(file)) + 1.5


@pytest.mark.parametrize(
    "shape", [(1, 1), (1, 70), (70, 1), (2, 300), (300, 3), (15, 16), (17, 33), (65, 127)]
)
@pytest.mark.parametrize("n_channels", [1, 2, 3, 4])
def test_any_size_and_channels_come_back(scene, shape, n_channels):
    pixels = scene(*shape, n_channels)
    for name, least in (("wavelet", 45), ("blocks", 25)):
        result = round_trip(pixels, quality=100, method=name)
        assert result.shape == pixels.shape
        assert image.psnr(pixels, result) > least
        assert n_channels % 2 or np.array_equal(result[..., -1], pixels[..., -1])


def test_extremes_fit_the_coder_at_the_finest_step():
    rng = np.random.default_rng(0)
    y, x = np.mgrid[:520, :260]
    squares = np.dstack([255 * ((x // 64 + y // 64) % 2)] * 3).astype(np.uint8)
    for pixels in (squares, 255 * rng.integers(0, 2, (40, 40, 3), np.uint8), np.zeros((20, 20, 1), np.uint8)):
        body = method.Encoder(pixels).body(method.FINEST)
        assert np.array_equal(method.decode(body, *pixels.shape), pixels)


@pytest.mark.parametrize("name", ["wavelet", "blocks"])
def test_quality_buys_fidelity_with_bytes(photo, name):
    files = [image.compress(photo[:96], quality, method=name) for quality in (1, 30, 60, 100)]
    assert np.diff([len(file) for file in files]).min() > 0
    assert np.diff([image.psnr(photo[:96], image.decompress(file)) for file in files]).min() > 0


def test_targets_are_met_closely(photo):
    for most in (1500, 30_000):
        assert 0.98 * most < len(image.compress(photo, size=most)) <= most
    for least in (24, 44.5):
        assert least <= image.psnr(photo, round_trip(photo, psnr=least)) < least + 0.1
    assert 2500 < len(image.compress(photo[:96], size="3kB", method="blocks")) <= 3000
    assert image.psnr(photo[:96], round_trip(photo[:96], psnr=22, method="blocks")) >= 22


def test_the_encoder_previews_exactly_what_is_decoded(photo):
    encoder, setting = method.Encoder(photo[:77, :91]), method.setting_for(60, 3)
    assert np.array_equal(encoder.preview(setting), method.decode(encoder.body(setting), 77, 91, 3))


def test_targets_out_of_reach_say_what_is_possible(scene):
    with pytest.raises(
        ValueError, match=r"does not fit in 40 bytes. It needs \d+, \d+ of them for its alpha"
    ):
        image.compress(scene(30, 30, 4), size=40)
    with pytest.raises(ValueError, match=r"reaches \d+\.\d+ dB on this image, not 99"):
        image.compress(
            np.random.default_rng(0).integers(0, 256, (280, 280), np.uint8), psnr=99, method="blocks"
        )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"quality": 0}, "quality must"),
        ({"quality": float("nan")}, "quality must"),
        ({"psnr": "high"}, "psnr must"),
        ({"size": "lots"}, "size must"),
        ({"size": -5}, "size must"),
        ({"quality": 50, "size": 900}, "only one"),
        ({"method": "jpeg"}, "method must"),
    ],
)
def test_bad_options_are_named(scene, options, cause):
    with pytest.raises(ValueError, match=cause):
        image.compress(scene(8, 8), **options)


def test_sizes_are_read_as_people_write_them():
    sizes = [500, "50kB", "50 KB", "50k", "1.5MB", "64KiB", 2.5e4, "4.35kb"]
    assert list(map(parse_size, sizes)) == [500, 50_000, 50_000, 50_000, 1_500_000, 65_536, 25_000, 4350]


@pytest.mark.parametrize("height", [129, 200, 257])
def test_stripes_leave_no_seams_and_threads_no_trace(scene, monkeypatch, height):
    pixels = scene(height, 90)
    whole = round_trip(pixels)
    monkeypatch.setattr(stripes, "STRIPE_PIXELS", 4000)
    data = image.compress(pixels)
    striped = np.asarray(image.decompress(data))
    assert abs(image.psnr(pixels, striped) - image.psnr(pixels, whole)) < 0.3
    assert image.psnr(whole, striped) > image.psnr(pixels, whole) + 5
    monkeypatch.setattr(threads, "thread_count", lambda _: 1)
    assert image.compress(pixels) == data


def test_the_profile_is_kept(scene):
    original = Image.fromarray(scene(20, 20))
    original.info["icc_profile"] = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    assert image.decompress(image.compress(original)).info["icc_profile"] == original.info["icc_profile"]


@pytest.mark.parametrize("name", ["wavelet", "blocks"])
def test_version_1_files_still_open(scene, name):
    decoded = np.asarray(image.decompress((STORED / f"version1-{name}.somz").read_bytes()))
    expected = np.asarray(Image.open(STORED / f"version1-{name}.png"))
    # The inverse transform is in floating point, so another processor may round a sample the other way.
    assert np.abs(decoded.astype(int) - expected).max() <= 1
    assert np.mean(decoded != expected) < 0.001
    assert image.psnr(scene(136, 150, 4), decoded) > 24


def test_the_block_codebook_is_an_ordered_map_and_can_be_drawn(photo):
    tiles = blocks.codebook_of(blocks.Encoder(photo).body(13), 3).astype(float)
    shuffled = np.random.default_rng(0).permutation(tiles.reshape(64, -1))
    assert np.abs(np.diff(tiles, axis=1)).mean() < 0.5 * np.abs(np.diff(shuffled, axis=0)).mean()
    from somkit.plot.canvas import without_pyplot

    with without_pyplot():
        assert len(image.plot_codebook(image.compress(photo, 20, method="blocks")).images) == 1
    with pytest.raises(ValueError, match="Only the block method"):
        image.plot_codebook(image.compress(photo[:9]))


def test_needs_no_scikit_learn_and_names_a_missing_extra():
    script = """
import sys, numpy
sys.modules["sklearn"] = sys.modules["constriction"] = None
from somkit import image
pixels = numpy.arange(192, dtype="u1").reshape(8, 8, 3)
image.palette(pixels, 4), image.compress(pixels, method="blocks"), image.compress(pixels)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stderr.strip().endswith("pip install 'somkit[image]'")
