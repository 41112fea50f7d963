import numpy as np
import pytest
from sklearn.datasets import load_digits

from somkit import SOM, SOMClassifier
from somkit.engine.source import as_kernel_rows
from somkit.engine.space import Space
from somkit.supervised.lvq import take_steps


def test_steps_follow_the_rule():
    rng = np.random.default_rng(0)
    rows, codebook, scale = rng.normal(size=(200, 3)), rng.normal(size=(7, 3)), np.array([1.0, 5, 0.2])
    rows[::5, 1] = np.nan
    classes, labels, rates = rng.integers(2, size=200), rng.integers(2, size=7), np.linspace(0.1, 0, 200)
    expected = codebook.copy()
    for row, own, rate in zip(rows, classes, rates, strict=True):
        gaps = np.nan_to_num(row - expected)
        winner = ((gaps * scale) ** 2).sum(axis=1).argmin()
        expected[winner] += (rate if labels[winner] == own else -rate) * gaps[winner]
    ruler = Space("euclidean", scale, np.full(3, 1 / 3)).params_around(codebook)[0]
    take_steps(as_kernel_rows(rows), classes, rates, codebook, labels, ruler)
    assert codebook == pytest.approx(expected)


def test_tuning_improves_on_the_plain_vote():
    X, y = load_digits(return_X_y=True)
    vote, lvq = (
        SOMClassifier(SOM((6, 6)), method=method, random_state=0).fit(X[::2], y[::2]).score(X[1::2], y[1::2])
        for method in ("vote", "lvq")
    )
    assert lvq > vote + 0.01
