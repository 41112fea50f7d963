import numpy as np
import pytest

from somkit.training.sample import draw


def test_a_draw_stands_for_every_class_and_keeps_a_rare_one_whole():
    classes = np.repeat([0, 1, 2], [90_000, 9_990, 10])
    weights = np.random.default_rng(0).uniform(0.5, 2, len(classes))
    rows, new_weights = draw(classes, weights, 2000)
    assert 1990 <= len(set(rows)) == len(rows) <= 2000
    assert np.count_nonzero(classes[rows] == 2) == 10
    assert np.bincount(classes[rows], new_weights) == pytest.approx(np.bincount(classes, weights), rel=0.01)
