import io

import numpy as np
import pytest
from PIL import Image, ImageCms
from scipy.ndimage import uniform_filter
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from somkit import image
from somkit.image import indexed_png
from somkit.image.colors import Histogram


def rgba(picture):
    return np.asarray(
        (Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture).convert("RGBA")
    )


@pytest.mark.parametrize("colors", [2, 16, 256])
def test_as_good_as_k_means_and_each_pixel_has_its_nearest_entry(photo, colors):
    pixels = photo[::2, ::2]
    result, rows = image.palette(pixels, colors), pixels.reshape(-1, 3).astype(float)
    entries = np.reshape(result.getpalette(), (-1, 3))
    assert (result.mode, len(entries)) == ("P", colors)
    errors = ((entries[np.asarray(result).ravel()] - rows) ** 2).sum(axis=1)
    assert np.array_equal(errors, cdist(rows, entries, "sqeuclidean").min(axis=1))
    centres = np.rint(KMeans(colors, random_state=0).fit(rows).cluster_centers_)
    assert errors.sum() < 1.01 * cdist(rows, centres, "sqeuclidean").min(axis=1).sum()


@pytest.mark.parametrize("n_channels", [1, 2, 3, 4])
@pytest.mark.parametrize("n_colors", [1, 2, 17, 256])
def test_few_colours_come_back_exact(tmp_path, n_channels, n_colors):
    rng = np.random.default_rng(n_colors)
    pixels = rng.integers(0, 256, (n_colors, n_channels), np.uint8)[rng.integers(0, n_colors, (40, 50))]
    image.save_palette(pixels, tmp_path / "few.png", max(n_colors, 2), dither=1)
    assert np.array_equal(rgba(Image.open(tmp_path / "few.png")), rgba(pixels.squeeze()))


@pytest.mark.parametrize("dither", [0, 1])
@pytest.mark.parametrize("colors", [2, 5, 200])
def test_clear_stays_clear_and_opaque_stays_opaque(scene, colors, dither):
    pixels = scene(60, 70, 4)
    result = rgba(image.palette(pixels, colors, dither=dither))
    assert len(np.unique(result.reshape(-1, 4), axis=0)) <= colors
    for alpha in (0, 255):
        assert (result[pixels[..., 3] == alpha, 3] == alpha).all()
    assert colors < 200 or np.abs(result[..., 3] - pixels[..., 3].astype(int)).mean() < 3


def test_hidden_colours_use_no_entries(photo):
    pixels = np.dstack([photo, np.zeros_like(photo[..., 0])])
    assert not rgba(image.palette(pixels, 4))[..., 3].any()
    pixels[0, :3] = [[1, 2, 3, 255], [1, 2, 4, 255], [9, 9, 9, 1]]
    assert np.array_equal(rgba(image.palette(pixels, 4))[0, :3], pixels[0, :3])


def test_dithering_keeps_the_local_mean():
    ramp = np.tile(np.arange(256, dtype=np.uint8), (40, 1))
    plain, dithered = (rgba(image.palette(ramp, 8, dither=dither))[..., 0] for dither in (0, 1))
    plain, dithered = (
        np.abs(uniform_filter(x - ramp.astype(float), 7))[:, 20:-20].mean() for x in (plain, dithered)
    )
    assert dithered < plain / 5


def test_the_order_of_the_entries_shrinks_the_png(tmp_path, photo):
    smooth = np.asarray(Image.fromarray(photo[:64, :64]).resize((256, 256), Image.Resampling.BICUBIC))
    result, plain = image.save_palette(smooth, tmp_path / "smooth.png"), io.BytesIO()
    result.save(plain, "PNG", optimize=True)
    assert (tmp_path / "smooth.png").stat().st_size < plain.tell()
    with Image.open(tmp_path / "smooth.png") as stored:
        assert stored.mode == "P"
        assert np.array_equal(rgba(stored), rgba(result))


@pytest.mark.parametrize("way", indexed_png.WAYS)
@pytest.mark.parametrize("colors", [2, 4, 16, 17])
def test_each_way_to_store_a_png_holds_the_picture(tmp_path, scene, way, colors):
    result = image.palette(scene(30, 41, 4), colors)
    (tmp_path / "few.png").write_bytes(indexed_png.stored(result, way))
    with Image.open(tmp_path / "few.png") as stored:
        stored.verify()
    assert np.array_equal(rgba(Image.open(tmp_path / "few.png")), rgba(result))


def test_a_repeated_pattern_is_stored_once(tmp_path):
    tile = np.random.default_rng(0).integers(0, 256, (8, 40), np.uint8)
    image.save_palette(np.tile(tile, (80, 20)), tmp_path / "tiled.png")
    assert (tmp_path / "tiled.png").stat().st_size < 640 * 800 / 50


def test_gif_says_that_it_has_no_partial_transparency(tmp_path, scene):
    pixels = scene(30, 40, 4)
    with pytest.warns(UserWarning, match="partial transparency"):
        result = image.save_palette(pixels, tmp_path / "a.GIF", 32)
    stored = rgba(Image.open(tmp_path / "a.GIF"))
    assert np.array_equal(stored, rgba(result))
    assert np.array_equal(stored[..., 3], 255 * (pixels[..., 3] >= 128))


def test_png_keeps_the_profile_and_gif_converts_to_srgb(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    red = Image.new("RGB", (3, 3), "red")
    red.info["icc_profile"] = (
        srgb.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    )
    image.save_palette(red, tmp_path / "a.png")
    image.save_palette(red, tmp_path / "a.gif")
    assert Image.open(tmp_path / "a.png").info["icc_profile"] == red.info["icc_profile"]
    assert np.allclose(rgba(Image.open(tmp_path / "a.gif"))[0, 0], [0, 0, 255, 255], atol=2)


@pytest.mark.parametrize("name", ["a.png", "a.gif"])
def test_a_profile_left_over_from_another_mode_does_no_harm(tmp_path, name):
    grey = Image.new("L", (3, 3), 77)
    grey.info["icc_profile"] = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    assert np.array_equal(rgba(image.save_palette(grey, tmp_path / name)), rgba(grey))


def test_the_histogram_matches_numpy_past_its_first_table():
    pixels = np.random.default_rng(0).integers(0, 90, (400, 400, 3), np.uint8)
    histogram, numbers = Histogram.of(pixels)
    assert np.array_equal(histogram.colors[numbers][..., :3], pixels)
    assert np.array_equal(histogram.counts, np.bincount(numbers.ravel()))
    assert len(histogram.colors) == len(np.unique(pixels @ [1, 256, 65536])) > 1 << 17


@pytest.mark.parametrize("options", [{"colors": 1}, {"colors": 257}, {"colors": 2.5}, {"dither": 2}])
def test_bad_options_are_named(photo, options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must"):
        image.palette(photo, **options)
