import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

from somkit import SOMClassifier
from somkit.supervised import smooth
from somkit.supervised.calibration import first_blend_to_hold
from somkit.supervised.fields import PatchScorer, terms_of
from somkit.supervised.patches import learn_patches
from somkit.supervised.sample import Sample


def patches_of(points, classes, centres):
    sample = Sample(points, classes, np.ones(len(points)), classes.max() + 1)
    return learn_patches(sample, cdist(points, centres).argmin(axis=1), centres)


@pytest.mark.parametrize("n_features", [1, 5, 70])
def test_scores_are_those_of_a_mixture_of_t_densities(n_features):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(600, n_features)) * rng.uniform(0.2, 3, n_features)
    centres, new = points[:30] / 2, rng.normal(size=(9, n_features))
    patches = patches_of(points, np.sort(rng.choice([0, 1, 3], 600)), centres)
    logs = []
    for place, middle in enumerate(centres[patches.anchors] + patches.shifts):
        axes, gaps = patches.axes[place], new - middle
        precision = patches.tightness[place] * np.eye(n_features) - axes.T @ axes
        assert np.linalg.eigvalsh(precision).min() > 0
        squares = (gaps @ precision * gaps).sum(axis=1)
        logs.append(patches.heights[place] - (10 + n_features) / 2 * np.log1p(squares / 10))
    known = [patches.say * logsumexp(np.array(logs)[patches.classes == c], axis=0) for c in (0, 1, 3)]
    expected = np.insert(known, 2, np.min(known, axis=0), axis=0)
    assert len(patches.classes) > 3
    np.testing.assert_allclose(PatchScorer(patches, centres, 4).of_terms(terms_of(new)), expected.T)


@pytest.mark.parametrize("n_features", [6, 90])
def test_the_first_axis_is_the_way_in_which_the_class_goes_on(n_features):
    rng = np.random.default_rng(0)
    points, classes = rng.normal(size=(140, n_features)), np.repeat([0, 1], 70)
    points[np.arange(140), classes + 2] *= 20
    axes = patches_of(points, classes, points[::10] / 2).axes[:, 0]
    assert np.abs(axes[[0, 1], [2, 3]]) / np.linalg.norm(axes, axis=1) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("n_copies", [1, 3])
def test_no_patch_sits_on_a_lone_row(n_copies):
    points = np.random.default_rng(0).normal(size=(50, 3))[[*range(49), *[49] * n_copies]]
    centres = points[:8] / 2
    patches = patches_of(points, np.repeat([0, 1], [49, n_copies]), centres)
    assert not patches.shifts[-1].any()
    assert n_copies > 1 or not patches.axes[-1].any()


def test_classes_are_followed_beyond_the_training_rows(monkeypatch):
    def rays(low, high):
        lengths = rng.uniform(low, high, (len(y), 1))
        return middles[y] + lengths * directions[y] + 0.7 * rng.normal(size=(len(y), 12))

    rng, y = np.random.default_rng(0), np.arange(360) % 6
    middles, directions = 0.5 * rng.normal(size=(6, 12)), rng.normal(size=(6, 12))
    seen, beyond = rays(-1, 1), rays(1.5, 2.5)
    with_patches = SOMClassifier(random_state=0).fit(seen, y).score(beyond, y)
    monkeypatch.setattr(smooth, "learn_patches", lambda *_: None)
    assert with_patches > SOMClassifier(random_state=0).fit(seen, y).score(beyond, y) + 0.03


@pytest.mark.parametrize(("n_rows", "strength", "gives_way"), [(200, 6, 0), (5000, 6, 1), (200, 0.5, 1)])
def test_where_classes_part_well_the_first_blend_yields_only_to_clear_evidence(n_rows, strength, gives_way):
    rng, choices = np.random.default_rng(0), []
    for _ in range(20):
        log_odds = strength * rng.normal(size=(n_rows, 3))
        classes = (log_odds + rng.gumbel(size=log_odds.shape)).argmax(axis=1)
        blends = [log_odds + 0.5 * rng.normal(size=log_odds.shape), log_odds]
        choices.append(first_blend_to_hold(blends, classes, np.ones(n_rows))[0])
    assert np.mean(choices) == pytest.approx(gives_way, abs=0.3)
