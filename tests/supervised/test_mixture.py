from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logsumexp

from somkit import SOMClassifier
from somkit.supervised.mixture import MixtureScorer, learn_mixture
from somkit.supervised.responses import terms_of
from somkit.supervised.sample import TrainingSet


def mixture_of(points, classes, centres):
    return learn_mixture(TrainingSet(points, classes, np.ones(len(points)), classes.max() + 1), centres)


@pytest.mark.parametrize("n_features", [1, 5, 70])
def test_scores_are_those_of_a_mixture_of_t_densities(n_features):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(600, n_features)) * rng.uniform(0.2, 3, n_features)
    centres, new = points[:30] / 2, rng.normal(size=(9, n_features))
    mixture = mixture_of(points, np.sort(rng.choice([0, 1, 3], 600)), centres)
    logs = []
    for place, middle in enumerate(centres[mixture.anchors] + mixture.shifts):
        axes, offsets = mixture.axes[place], new - middle
        precision = mixture.precisions[place] * np.eye(n_features) - axes.T @ axes
        assert np.linalg.eigvalsh(precision).min() > 0
        squares = (offsets @ precision * offsets).sum(axis=1)
        logs.append(mixture.log_peaks[place] - (10 + n_features) / 2 * np.log1p(squares / 10))
    known = [mixture.weight * logsumexp(np.array(logs)[mixture.classes == c], axis=0) for c in (0, 1, 3)]
    expected = np.insert(known, 2, np.min(known, axis=0), axis=0)
    assert len(mixture.classes) > 3
    np.testing.assert_allclose(MixtureScorer(mixture, centres, 4).of_terms(terms_of(new)), expected.T)


@pytest.mark.parametrize("n_features", [6, 90])
def test_the_first_axis_is_the_way_in_which_the_class_goes_on(n_features):
    rng = np.random.default_rng(0)
    points, classes = rng.normal(size=(140, n_features)), np.repeat([0, 1], 70)
    points[np.arange(140), classes + 2] *= 20
    axes = mixture_of(points, classes, points[::10] / 2).axes[:, 0]
    assert np.abs(axes[[0, 1], [2, 3]]) / np.linalg.norm(axes, axis=1) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("n_copies", [1, 3])
def test_no_component_sits_on_a_lone_row(n_copies):
    points = np.random.default_rng(0).normal(size=(50, 3))[[*range(49), *[49] * n_copies]]
    centres = points[:8] / 2
    mixture = mixture_of(points, np.repeat([0, 1], [49, n_copies]), centres)
    assert not mixture.shifts[-1].any()
    assert n_copies > 1 or not mixture.axes[-1].any()


def test_classes_are_followed_beyond_the_training_rows():
    def rays(low, high):
        lengths = rng.uniform(low, high, (len(y), 1))
        return middles[y] + lengths * directions[y] + 0.7 * rng.normal(size=(len(y), 12))

    rng, y = np.random.default_rng(0), np.arange(360) % 6
    middles, directions = 0.5 * rng.normal(size=(6, 12)), rng.normal(size=(6, 12))
    seen, beyond = rays(-1, 1), rays(1.5, 2.5)
    model = SOMClassifier(calibrate=False, random_state=0).fit(seen, y)
    with_mixture = model.score(beyond, y)
    model.fields_ = replace(model.fields_, mixture=None)
    assert with_mixture > model.score(beyond, y) + 0.03
