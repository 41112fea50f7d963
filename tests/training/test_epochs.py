from dataclasses import replace
from itertools import islice
from unittest.mock import patch

import naive
import numpy as np
import pytest
from sklearn.base import clone

from somkit import SOM, metrics
from somkit.data import adapters
from somkit.engine.source import Source
from somkit.training import epochs, fitting
from somkit.training.plan import empty_history


class CountingMatrix:
    def __init__(self, rows):
        self.rows, self.shape, self.n_read = rows, rows.shape, 0

    def __getitem__(self, chosen):
        self.n_read += len(found := self.rows[chosen])
        return found


def test_default_training_reads_a_large_source_about_once():
    rows, som, rng = naive.blobs(600_000, 4), SOM((8, 8)), np.random.default_rng(0)
    outset, matrix = fitting.set_out(som.training_parameters, adapters.read(rows), rng), CountingMatrix(rows)
    outset = replace(outset, source=Source(matrix, n_jobs=1))
    assert len(list(fitting.train(som.training_parameters, outset, rng, empty_history()))) == 24
    assert len(rows) < matrix.n_read < 1.1 * len(rows)


@pytest.mark.parametrize("options", [{"radius": (3, 0.5)}, {"neighborhood": "cone"}, {}])
def test_sampled_epochs_give_as_close_a_map_as_full_ones_on_sorted_rows(options):
    rows = naive.blobs(60_000, 5)
    rows = rows[np.argsort(rows[:, 0])]
    short, full = (SOM((12, 12), n_epochs=n, **options).fit(rows) for n in ("auto", 10))
    assert metrics.quantization_error(short, rows) < 1.01 * metrics.quantization_error(full, rows)


def test_a_run_with_a_radius_of_its_own_ends_on_a_plain_epoch():
    rows = naive.blobs(30_000, 5)
    som = SOM((10, 10), radius=(3, 0.33), scale=None)
    *_, before, _ = som.iter_fit(rows)
    plain = SOM((10, 10), n_epochs=1, radius=0.33, init=before.codebook, scale=None).fit(rows)
    np.testing.assert_allclose(som.codebook_, plain.codebook_, atol=1e-9)


def test_long_steps_leave_every_unit_a_mean_of_rows():
    rng = np.random.default_rng(0)
    shares = rng.dirichlet(np.full(6, 0.2), 500)
    for radius in "auto", (4, 1):
        codebook = SOM((9, 9), radius=radius, scale=None).fit(shares).codebook_
        assert codebook.min() >= 0
        np.testing.assert_allclose(codebook.sum(axis=1), 1)


@pytest.mark.parametrize(("metric", "missing"), [("euclidean", 0), ("euclidean", 0.02), ("cosine", 0)])
def test_long_rows_train_as_well_in_their_subspace(metric, missing, tmp_path):
    rng = np.random.default_rng(0)
    rows = naive.blobs(8300, 8) @ rng.standard_normal((8, 140)) + rng.standard_normal((8300, 140)) + 9
    rows, weights = naive.with_gaps(rows, missing), np.r_[0, np.ones(139)]
    som = SOM((6, 6), metric=metric, feature_weights=weights, scale="standard")
    with patch.object(epochs, "subspace_for", return_value=None):
        whole = clone(som).fit(rows)
    assert metrics.quantization_error(som.fit(rows), rows) < 1.02 * metrics.quantization_error(whole, rows)
    assert not np.array_equal(som.codebook_, whole.codebook_)
    np.testing.assert_allclose(som.codebook_[:, 0].std(), whole.codebook_[:, 0].std(), rtol=0.1)
    np.testing.assert_allclose(*(one.history_["quantization_error"] for one in (som, whole)), rtol=0.2)

    snapshots = list(islice(clone(som).iter_fit(rows, checkpoint=tmp_path / "run"), 9))
    assert snapshots[-1].codebook.shape == som.codebook_.shape
    resumed = clone(som).fit(rows, checkpoint=tmp_path / "run")
    np.testing.assert_allclose(resumed.codebook_, som.codebook_, atol=1e-3)


@pytest.mark.parametrize("shape", [(1, 1), (1, 2), (1, 3)])
def test_a_sampled_run_on_a_tiny_map(shape):
    rows = naive.blobs(9000, 2)
    assert metrics.hits(SOM(shape, radius=(1, 0.3)).fit(rows), rows).sum() == len(rows)


def test_rows_of_no_weight_are_never_sampled():
    rows, weights = naive.blobs(60_000, 3), np.arange(60_000) % 2
    rows[::2] += 1000
    som = SOM((6, 6), radius=(2, 0.5))
    assert all(snapshot.codebook.max() < 100 for snapshot in som.iter_fit(rows, weights))
