import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from somkit import image


def test_measures_match_their_definitions(photo):
    # So wide a picture is measured in several strips.
    first, second = (np.tile(photo[top : top + 40, :40, :1], (1, 205, 1)) for top in (0, 1))
    a, b = (sliding_window_view(x / 255, (7, 7), (0, 1)).reshape(-1, 49) for x in (first, second))
    covariance = ((a - a.mean(1, keepdims=True)) * b).sum(1) / 48
    light = (2 * a.mean(1) * b.mean(1) + 1e-4) / (a.mean(1) ** 2 + b.mean(1) ** 2 + 1e-4)
    structure = (2 * covariance + 9e-4) / (a.var(1, ddof=1) + b.var(1, ddof=1) + 9e-4)
    assert image.ssim(first, second) == pytest.approx(np.mean(light * structure))
    assert image.psnr(first, second) == pytest.approx(
        -10 * np.log10(np.mean((first / 255 - second / 255) ** 2))
    )


@pytest.mark.parametrize("side", [1, 3, 20])
def test_equal_pictures_are_perfect(side):
    white = np.full((side, side), 255, np.uint8)
    assert (image.psnr(white, white), image.ssim(white, white)) == (np.inf, pytest.approx(1))
    with pytest.raises(ValueError, match="differ in size"):
        image.psnr(white, np.zeros((2, 2), np.uint8))
