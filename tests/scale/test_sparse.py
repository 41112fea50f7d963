import tracemalloc

import naive
import numpy as np
import pytest
from scipy import sparse

from somkit import SOM
from somkit.engine.sparse import SparseMatrix


def topics(n_rows, n_features, per_row, seed=0):
    """Counts, with half of each row's words from the vocabulary of one of four topics."""
    rng = np.random.default_rng(seed)
    words = rng.integers(n_features, size=(n_rows, per_row))
    words[:, ::2] = words[:, ::2] % 20 + 20 * rng.choice(4, (n_rows, 1), p=[0.45, 0.3, 0.15, 0.1])
    rows = np.repeat(np.arange(n_rows), per_row)
    return sparse.coo_array((np.ones(words.size, np.int64), (rows, words.ravel())), (n_rows, n_features))


@pytest.mark.parametrize(("metric", "scale"), [("euclidean", "range"), ("cosine", None)])
def test_wide_rows_give_the_dense_map(metric, scale):
    X = topics(500, 300, 30).tocsr().astype(np.float64)
    X.data *= np.random.default_rng(0).uniform(0.5, 1.5, X.nnz)
    X.data[::97] = np.nan
    X.data[X.indptr[5] : X.indptr[6]] = 0
    weights = np.arange(500) % 3
    som, dense = (
        SOM((7, 10), metric=metric, scale=scale, random_state=0).fit(rows, sample_weight=weights)
        for rows in (X, X.toarray())
    )
    np.testing.assert_allclose(som.codebook_, dense.codebook_, atol=1e-9)
    naive.assert_winners(som.winners(X, 4), X.toarray(), som.codebook_, metric, som.space_.scale)


@pytest.mark.parametrize("form", [sparse.coo_array, sparse.csc_matrix, sparse.lil_array])
def test_any_format_and_repeated_cells(form, always_sparse):
    X = topics(200, 90, 12)
    som = SOM((3, 3), n_epochs=2, scale=None).fit(form(X))
    naive.assert_winners(som.winners(form(X), 2), X.toarray(), som.codebook_)


def test_the_callers_matrix_is_left_alone():
    X = sparse.csr_array((np.array([1.0, 2, 3, 4]), np.array([2, 0, 2, 1]), np.array([0, 3, 4])), (2, 3))
    SOM((1, 2)).fit(X)
    assert (X.data.tolist(), X.indices.tolist()) == ([1, 2, 3, 4], [2, 0, 2, 1])


def test_rows_are_never_made_dense():
    X = topics(2000, 100_000, 20).tocsr()
    som = SOM((2, 2), metric="cosine", scale=None).fit(X[:50])
    tracemalloc.start()
    som.fit(X).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6  # the sample for the start alone would take 800 MB


def test_the_result_does_not_depend_on_the_threads(always_sparse):
    X = topics(9000, 150, 8)
    one, two = (SOM((4, 4), n_epochs=2, n_jobs=n_jobs).fit(X).codebook_ for n_jobs in (1, 2))
    np.testing.assert_array_equal(one, two)


def test_a_matrix_that_does_not_fit_is_refused():
    som = SOM((2, 2)).fit(topics(50, 90, 5))
    with pytest.raises(ValueError, match="91 features"):
        som.predict(topics(50, 91, 5))
    broken = topics(50, 90, 5).tocsr()
    broken.indices[3] = 10_000
    with pytest.raises(ValueError, match="indices must be <"):
        som.predict(broken)
    with pytest.raises(TypeError, match="in memory"):
        som.impute(topics(50, 90, 5))


@pytest.mark.parametrize("rows", [np.s_[1:4], np.s_[::2], np.s_[::-1], np.s_[4:2], np.array([3, 0])])
def test_rows_are_picked_as_from_an_array(rows):
    dense = np.arange(15.0).reshape(5, 3) % 4
    np.testing.assert_array_equal(SparseMatrix(sparse.csr_array(dense))[rows], dense[rows])
