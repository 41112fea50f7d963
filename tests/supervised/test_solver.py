import numpy as np
import pytest
from scipy.spatial.distance import cdist

from somkit.supervised import solver
from somkit.supervised.calibration import best_sharpness, softmax
from somkit.supervised.sample import Sample

RNG = np.random.default_rng(0)
POINTS, CENTRES, WEIGHTS = RNG.normal(size=(1200, 3)), RNG.normal(size=(15, 3)), RNG.uniform(0.1, 1, 1200)
SHARES = WEIGHTS / WEIGHTS.sum()
RESPONSES = 1 / (1 + cdist(POINTS, CENTRES, "sqeuclidean"))
ROUGHNESS = 1 / (1 + cdist(CENTRES, CENTRES, "sqeuclidean"))


@pytest.mark.parametrize("n_classes", [0, 3])
def test_votes_minimise_the_penalised_loss(n_classes, monkeypatch):
    monkeypatch.setattr(solver, "_best_penalty", lambda *_: 0.01)
    sample = Sample(POINTS, POINTS.argmax(axis=1) if n_classes else np.sin(POINTS[:, 0]), WEIGHTS, n_classes)
    votes, base = solver.fit_votes(sample, CENTRES, 0.01, 200, None)
    scores = RESPONSES @ votes + base
    errors = SHARES[:, None] * ((softmax(scores) if n_classes else scores) - sample.outputs())
    penalty = 0.01 * (solver._LOG_LOSS_PENALTY if n_classes else 1)
    assert errors.sum(axis=0) == pytest.approx(0, abs=1e-4)
    assert RESPONSES.T @ errors == pytest.approx(-penalty * ROUGHNESS @ votes, abs=2e-5)


def test_calibration_undoes_a_known_factor():
    rng = np.random.default_rng(0)
    log_odds = rng.normal(size=(20_000, 4))
    classes = (log_odds + rng.gumbel(size=log_odds.shape)).argmax(axis=1)
    assert best_sharpness(log_odds / 3, classes, np.ones(20_000)) == pytest.approx(3, rel=0.04)
