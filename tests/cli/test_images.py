from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageCms
from sklearn.datasets import load_sample_image

from somkit import image

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


@pytest.fixture
def flower(somkit):
    pixels = load_sample_image("flower.jpg")[150:250, 200:330]
    Image.fromarray(pixels).save("flower.png", icc_profile=PROFILE)
    return pixels


@pytest.mark.parametrize("name", ["back.png", "back.TIF"])
def test_compress_tells_the_truth_about_what_decompress_gives(somkit, flower, name):
    facts = somkit("compress flower.png -o flower.somz --size 3kB --compare both.png --json").json
    assert 2900 < facts["bytes"] == Path("flower.somz").stat().st_size <= 3000
    assert facts["ratio"] == flower.size / facts["bytes"]
    assert somkit(f"decompress flower.somz -o {name} --json").json["width"] == 130
    back, both = Image.open(name), np.asarray(Image.open("both.png"))
    assert back.info["icc_profile"] == PROFILE
    assert (facts["psnr"], facts["ssim"]) == (image.psnr(flower, back), image.ssim(flower, back))
    assert np.array_equal(both[:, :130], flower)
    assert np.array_equal(both[:, -130:], back)


def test_the_printed_psnr_is_the_one_asked_for_with_alpha_too(somkit, flower):
    Image.fromarray(np.dstack([flower, flower[..., 2]])).save("glass.png")
    assert 35 <= somkit("compress glass.png -o glass.somz --psnr 35 --json").json["psnr"] < 35.1


@pytest.mark.parametrize(
    ("command", "option"), [("compress -o a.somz", "--size"), ("palette -o a.png", "--colors")]
)
def test_a_result_that_is_no_smaller_gets_a_note(somkit, flower, command, option):
    Image.fromarray(flower).save("rough.webp", quality=1)
    assert option in somkit(f"{command} rough.webp").err
    assert somkit(f"{command} flower.png").err == ""


@pytest.mark.parametrize("command", ["info a.somz", "plot a.somz -o a.png"])
def test_a_compressed_image_is_not_taken_for_a_damaged_model(somkit, flower, command):
    Path("a.somz").write_bytes(image.compress(flower))
    assert "compressed image, not a model. `somkit decompress`" in somkit(command).error


def test_decompress_refuses_more_pixels_than_it_is_allowed(somkit, flower):
    Path("a.somz").write_bytes(image.compress(flower))
    assert "limit of 12,999 pixels" in somkit("decompress a.somz -o a.png --max-pixels 12999").error
    assert somkit("decompress a.somz -o a.png --max-pixels 13000 --json").json["width"] == 130


def test_blocks_draw_their_codebook(somkit, flower):
    out = somkit("compress flower.png -o flower.somz --method blocks --quality 30 --codebook tiles.png").out
    assert all(heading in out for heading in ("Size", "Ratio", "PSNR", "SSIM"))
    assert Image.open("tiles.png").width > 300


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "LA", "P"])
@pytest.mark.parametrize("name", ["few.png", "few.gif"])
def test_palette(somkit, flower, name, mode):
    Image.fromarray(flower).convert(mode).save("in.png")
    facts = somkit(f"palette in.png -o {name} --colors 12 --dither --compare both.png --json").json
    assert facts["colors"] == len(Image.open(name).getcolors()) == 12
    assert facts["psnr"] == pytest.approx(image.psnr("in.png", name))


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("palette flower.png -o flower.png", "also an input"),
        ("palette flower.png -o a.jpg", ".png or .gif"),
        ("palette flower.png -o a.png --colors 300", "from 2 to 256"),
        ("compress flower.png -o a.jpg", ".somz"),
        ("compress absent.png -o a.somz", "absent.png"),
        ("compress flower.png -o a.somz --size 10", "does not fit"),
        ("compress flower.png -o a.somz --codebook a.png", "--method blocks"),
        ("decompress flower.png -o a.png", "not .somz"),
    ],
)
def test_mistakes_are_named_and_write_nothing(somkit, flower, command, cause):
    assert cause in somkit(command).error
    assert [path.name for path in Path().iterdir()] == ["flower.png"]
