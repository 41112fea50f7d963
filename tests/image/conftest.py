import numpy as np
import pytest
from sklearn.datasets import load_sample_image


@pytest.fixture(scope="session")
def photo():
    return np.ascontiguousarray(load_sample_image("china.jpg")[100:292, 150:406])


@pytest.fixture(scope="session")
def scene():
    """Makes a picture of ramps, a disc and a texture, in integers alone: scene(height, width, channels)."""

    def make(height, width, n_channels=3):
        y, x = np.mgrid[:height, :width]
        disc = (x - width // 2) ** 2 + (y - height // 2) ** 2 < min(height, width) ** 2 // 9
        texture = (x * x * 7 + y * y * 3 + x * y) % 23
        colors = [2 * x + texture + 90 * disc, 200 - y - 70 * disc + texture, 30 + x + y]
        alpha = [(12 * x - 60).clip(0, 255)] * (n_channels % 2 == 0)
        return np.dstack(colors[: 1 if n_channels < 3 else 3] + alpha).clip(0, 255).astype(np.uint8)

    return make
