import numpy as np
import pytest
from sklearn.datasets import load_digits

from somkit import SOM, SOMClassifier
from somkit.engine.search import Search
from somkit.engine.source import Source
from somkit.engine.space import Space
from somkit.supervised.examples import gather
from somkit.supervised.lvq import tune


@pytest.mark.parametrize("n_units", [2, 400])
def test_a_winner_comes_to_its_own_class_and_leaves_another(n_units):
    codebook = np.array([[0.0, 0], [10, 0], *[[99, 99]] * (n_units - 2)])
    examples = gather(Source(np.array([[1, np.nan], [10, 0.01]])), np.array([0, 0]), np.ones(2), 2)
    labels, rng = np.arange(n_units) % 2, np.random.default_rng(0)
    tuned = tune(Search(codebook, Space.unscaled(2)), labels, examples, rng)
    assert 0.7 < tuned[0, 0] <= 10
    assert tuned[1, 0] == 10 and tuned[1, 1] < -0.01
    assert np.array_equal(tuned[2:], codebook[2:])


def test_tuning_improves_on_the_plain_vote():
    X, y = load_digits(return_X_y=True)
    vote, lvq = (
        SOMClassifier(SOM((6, 6)), method=method, random_state=0).fit(X[::2], y[::2]).score(X[1::2], y[1::2])
        for method in ("vote", "lvq")
    )
    assert lvq > vote + 0.01
