from dataclasses import replace

import naive
import numpy as np
import pytest

from somkit import SOM, metrics
from somkit.data import adapters
from somkit.engine.source import Source
from somkit.training import fitting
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
    assert len(list(fitting.train(som.training_parameters, outset, rng, empty_history()))) == 33
    assert len(rows) < matrix.n_read < 1.1 * len(rows)


@pytest.mark.parametrize("options", [{"radius": (3, 0.5)}, {"neighborhood": "cone"}, {}])
def test_sampled_epochs_give_as_close_a_map_as_full_ones_on_sorted_rows(options):
    rows = naive.blobs(60_000, 5)
    rows = rows[np.argsort(rows[:, 0])]
    short, full = (SOM((12, 12), n_epochs=n, **options).fit(rows) for n in ("auto", 10))
    assert metrics.quantization_error(short, rows) < 1.01 * metrics.quantization_error(full, rows)


def test_a_brief_run_to_a_narrow_radius_lowers_both_errors_and_ends_on_a_plain_epoch():
    rows, options = naive.blobs(60_000, 20, n_groups=15), {"radius": (3, 0.33), "scale": None}
    short, full = SOM((10, 10), **options), SOM((10, 10), n_epochs=10, **options).fit(rows)
    *_, before, _ = short.iter_fit(rows)
    assert metrics.quantization_error(short, rows) < metrics.quantization_error(full, rows)
    assert metrics.topographic_error(short, rows) < metrics.topographic_error(full, rows)
    plain = SOM((10, 10), n_epochs=1, radius=0.33, init=before.codebook, scale=None).fit(rows)
    np.testing.assert_allclose(short.codebook_, plain.codebook_, atol=1e-9)


@pytest.mark.parametrize("shape", [(1, 1), (1, 2), (1, 3)])
def test_a_brief_run_on_a_tiny_map(shape):
    rows = naive.blobs(9000, 2)
    assert metrics.hits(SOM(shape, radius=(1, 0.3)).fit(rows), rows).sum() == len(rows)


def test_rows_of_no_weight_are_never_sampled():
    rows, weights = naive.blobs(60_000, 3), np.arange(60_000) % 2
    rows[::2] += 1000
    som = SOM((6, 6), radius=(2, 0.5))
    assert all(snapshot.codebook.max() < 100 for snapshot in som.iter_fit(rows, weights))
