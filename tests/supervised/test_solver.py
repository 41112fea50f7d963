import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import softmax

from somkit.supervised.calibration import conformal_quantiles, inverse_temperature
from somkit.supervised.responses import Responder
from somkit.supervised.sample import TrainingSet
from somkit.supervised.solver import fit_votes

RNG = np.random.default_rng(0)
POINTS, CENTRES, WEIGHTS = RNG.normal(size=(1200, 3)), RNG.normal(size=(15, 3)), RNG.uniform(0.1, 1, 1200)
SHARES = WEIGHTS / WEIGHTS.sum()
RESPONSES = 1 / (1 + cdist(POINTS, CENTRES, "sqeuclidean"))
ROUGHNESS = 1 / (1 + cdist(CENTRES, CENTRES, "sqeuclidean"))


def test_responses_and_nearest_centres_are_those_of_cdist():
    np.testing.assert_allclose(Responder(CENTRES)(POINTS), RESPONSES)
    assert np.array_equal(Responder(CENTRES).nearest(POINTS), RESPONSES.argmax(axis=1))


@pytest.mark.parametrize("n_classes", [0, 3])
def test_votes_minimise_the_loss_under_some_penalty_on_roughness(n_classes):
    sample = TrainingSet(
        POINTS, POINTS.argmax(axis=1) if n_classes else np.sin(POINTS[:, :1]), WEIGHTS, n_classes
    )
    votes, base = fit_votes(sample, CENTRES, 5, 200, None)
    scores = RESPONSES @ votes + base
    errors = SHARES[:, None] * ((softmax(scores, axis=1) if n_classes else scores) - sample.outputs())
    slopes, rough = RESPONSES.T @ errors, ROUGHNESS @ votes
    penalty = -np.vdot(slopes, rough) / np.vdot(rough, rough)
    assert penalty > 0
    assert errors.sum(axis=0) == pytest.approx(0, abs=1e-4)
    assert slopes == pytest.approx(-penalty * rough, abs=0.02 * np.abs(slopes).max())


def test_each_target_is_solved_as_it_would_be_alone_on_the_rows_that_have_it():
    targets = np.sin(POINTS) + [0, 0.3, 3] * np.random.default_rng(1).normal(size=POINTS.shape)
    targets[::3, 1] = np.nan
    votes, base = fit_votes(TrainingSet(POINTS, targets, WEIGHTS, 0), CENTRES, 0.01, 0, None)
    for number, own in enumerate(targets.T):
        alone = TrainingSet(POINTS, own[:, None], WEIGHTS, 0).take(~np.isnan(own))
        expected = fit_votes(alone, CENTRES, 0.01, 0, None)
        np.testing.assert_allclose(np.append(votes[:, number], base[number]), np.append(*expected), atol=1e-8)


def test_calibration_undoes_a_known_factor():
    rng = np.random.default_rng(0)
    log_odds = rng.normal(size=(20_000, 4))
    classes = (log_odds + rng.gumbel(size=log_odds.shape)).argmax(axis=1)
    assert inverse_temperature(log_odds / 3, classes, np.ones(20_000))[1] == pytest.approx(3, rel=0.04)


def test_quantiles_of_few_errors_leave_room_for_the_new_row():
    errors = np.array([*range(19, 0, -1), np.nan])
    assert conformal_quantiles(errors, np.ones(20), [0.05, 0.5, 0.95]) == pytest.approx([1, 10, 19])
