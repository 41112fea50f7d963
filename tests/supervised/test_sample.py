import numpy as np
import pytest

from somkit.supervised.sample import TrainingSet, draw


def test_a_draw_stands_for_every_class_and_keeps_a_rare_one_whole():
    classes = np.repeat([0, 1, 2], [90_000, 9_990, 10])
    weights = np.random.default_rng(0).uniform(0.5, 2, len(classes))
    rows, new_weights = draw(classes, weights, 2000)
    assert 1990 <= len(set(rows)) == len(rows) <= 2000
    assert np.count_nonzero(classes[rows] == 2) == 10
    assert np.bincount(classes[rows], new_weights) == pytest.approx(np.bincount(classes, weights), rel=0.01)


def test_a_focused_sample_keeps_the_border_and_a_rare_class_and_stands_for_the_rest():
    rng, classes = np.random.default_rng(0), np.repeat([0, 1, 2], [20_000, 9_990, 10])
    points = rng.normal(np.array([-2.5, 2.5, 20])[classes])[:, None]
    sample = TrainingSet(points, classes, rng.uniform(0.5, 2, len(classes)), 3)
    few = sample.focused(-np.abs(points - [-2.5, 2.5, 20]))
    assert len(few) < len(sample) / 4
    assert np.isin(points[(np.abs(points[:, 0]) < 0.5) | (classes == 2)], few.points).all()
    for moment in range(3):
        kept, whole = (np.bincount(s.targets, s.weights * s.points[:, 0] ** moment) for s in (few, sample))
        assert kept == pytest.approx(whole, rel=0.03)
