import tracemalloc

import naive
import numpy as np
import pandas as pd
import pytest

from somkit import SOM, metrics
from somkit.data import adapters
from somkit.engine.source import Source
from somkit.engine.sparse import SparseSource
from somkit.training import fitting
from somkit.training.batch import train_batch
from somkit.training.epochs import full_epochs

GRIDS = [("hexagonal", False), ("hexagonal", True), ("rectangular", "columns")]


@pytest.mark.parametrize(("topology", "wrap"), GRIDS)
@pytest.mark.parametrize("neighborhood", ["gaussian", "bubble", "cone", "epanechnikov", "mexican_hat"])
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan", "chebyshev"])
def test_an_epoch_equals_the_naive_one(topology, wrap, neighborhood, metric):
    points, weights = naive.blobs(140, 5, spread=1), np.random.default_rng(0).random(120)
    rows, start = naive.with_gaps(points[:120], 0.1), points[120:]
    options = {"topology": topology, "wrap": wrap, "neighborhood": neighborhood, "metric": metric}
    som = SOM((4, 5), radius=1.7, n_epochs=1, init=start, scale=None, **options).fit(
        rows, sample_weight=weights
    )
    influence = naive.neighborhood(neighborhood, naive.grid_distances((4, 5), topology, wrap), 1.7)
    start = naive.unit_length(start) if metric == "cosine" else start
    expected = naive.batch_epoch(rows, start, influence, metric, weights)
    if neighborhood == "mexican_hat" and metric != "cosine":
        expected = expected.clip(np.nanmin(rows, axis=0), np.nanmax(rows, axis=0))
    np.testing.assert_allclose(som.codebook_, expected, atol=1e-9)


def test_weighted_equals_repeated():
    rows, counts = naive.blobs(200, 4), np.random.default_rng(0).integers(0, 4, 200)
    weighted, repeated = SOM().fit(rows, sample_weight=counts), SOM().fit(rows.repeat(counts, axis=0))
    np.testing.assert_allclose(weighted.codebook_, repeated.codebook_, atol=1e-9)


@pytest.mark.parametrize("neighborhood", ["gaussian", "bubble"])
def test_units_that_win_nothing_stay_finite(neighborhood):
    rows = naive.blobs(20, 3)
    som = SOM((60, 60), radius=1, neighborhood=neighborhood, n_epochs=3, init="uniform", random_state=0).fit(
        rows
    )
    assert (som.codebook_ >= rows.min(axis=0) - 1e-6).all()
    assert (som.codebook_ <= rows.max(axis=0) + 1e-6).all()


@pytest.mark.parametrize("algorithm", ["batch", "online"])
def test_missing_cells_do_not_pull_weights_to_zero(algorithm):
    rows = np.random.default_rng(0).normal([0, 10], [1, 0.1], (500, 2))
    rows[:150, 1] = np.nan
    assert np.abs(SOM(algorithm=algorithm, random_state=0).fit(rows).codebook_[:, 1] - 10).max() < 0.4


@pytest.mark.parametrize("neighborhood", ["gaussian", "cone"])
def test_a_map_of_300_by_300_needs_no_units_by_units_matrix(neighborhood):
    rows = naive.blobs(3000, 3)
    tracemalloc.start()
    som = SOM((300, 300), n_epochs=2, neighborhood=neighborhood).fit(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 300e6
    assert metrics.quantization_error(som, rows) < 0.3


def test_sampled_epochs_follow_the_weights():
    rows = naive.blobs(100_000, 3)
    weighted = SOM((5, 5), random_state=0).fit(rows, sample_weight=np.arange(100_000) % 1000 == 0)
    alone = SOM((5, 5)).fit(rows[::1000])
    errors = [metrics.quantization_error(som, rows[::1000]) for som in (weighted, alone)]
    assert errors[0] < 1.1 * errors[1]


def test_a_rare_group_survives_sampled_epochs():
    rows = naive.blobs(200_000, 6)
    rows[:200] = np.random.default_rng(1).normal(30, 1, (200, 6))
    sampled, full = (
        SOM((12, 12), radius=(3, 0.4), n_epochs=n, random_state=0).fit(rows) for n in ("auto", 24)
    )
    assert metrics.quantization_error(sampled, rows[:200]) < 1.3 * metrics.quantization_error(
        full, rows[:200]
    )


@pytest.mark.parametrize("seed", range(3))
def test_the_finishing_epochs_lower_both_errors(seed):
    rows = naive.blobs(2000, 8, seed, spread=1.5)
    default = SOM().fit(rows)
    plain = SOM(default.grid_.shape, radius=(max(default.grid_.shape) / 4, 0.45), n_epochs=32).fit(rows)
    for error in (metrics.quantization_error, metrics.topographic_error):
        assert error(default, rows) < error(plain, rows)


def test_many_categories_give_the_map_of_their_dense_rows():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=1500), "kind": rng.integers(700, size=1500).astype(str)})
    frame.loc[::50, "kind"] = None
    som = SOM((4, 4), n_epochs=3, init="uniform", random_state=0)
    outset = fitting.set_out(som.training_parameters, adapters.read(frame), np.random.default_rng(0))
    assert isinstance(outset.source, SparseSource)
    dense = Source(som.fit(frame).rows(frame).matrix)
    *_, last = train_batch(full_epochs(dense, outset.plan.radii(3)), outset.codebook, outset.plan, True)
    np.testing.assert_allclose(som.codebook_, last.codebook, atol=1e-9)
