import naive
import numpy as np
import pytest

from somkit.engine.search import Search
from somkit.engine.source import Source
from somkit.engine.space import Space
from somkit.engine.statistics import measure


@pytest.mark.parametrize(("offset", "size"), [(0, 1), (1.7e9, 1), (0, 1e200), (0, 1e-200)])
@pytest.mark.parametrize("weighted", [False, True])
def test_moments_equal_numpy(offset, size, weighted):
    plain = naive.with_gaps(naive.blobs(70_000, 5))
    weights = np.random.default_rng(0).integers(0, 4, len(plain)) if weighted else np.ones(len(plain), int)
    rows, repeated = plain * size + offset, plain.repeat(weights, axis=0)
    moments = measure(Source(rows, weights.astype(float) if weighted else None))
    np.testing.assert_allclose((moments.mean - offset) / size, np.nanmean(repeated, axis=0), atol=1e-6)
    np.testing.assert_allclose(moments.deviation / size, np.nanstd(repeated, axis=0), rtol=1e-6)
    np.testing.assert_array_equal(moments.low, np.nanmin(rows[weights > 0], axis=0))
    np.testing.assert_array_equal(moments.high, np.nanmax(rows[weights > 0], axis=0))
    assert moments.has_missing


def test_a_constant_has_no_deviation_at_all():
    moments = measure(Source(np.full((1000, 1), 0.1)))
    assert (moments.mean[0], moments.deviation[0], moments.has_missing) == (0.1, 0, False)


def test_sums_of_two_halves_add_up_to_the_whole():
    rows = naive.with_gaps(naive.blobs(500, 4))
    search = Search(naive.blobs(9, 4), Space.unscaled(4))
    halves = search.accumulate(Source(rows[:200]))
    halves += search.accumulate(Source(rows[200:]))
    expected = naive.batch_epoch(rows, search.codebook, np.eye(9))
    np.testing.assert_allclose(halves.means(keep=search.codebook), expected, atol=1e-12)
