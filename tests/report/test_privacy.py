import numpy as np
import pandas as pd
import pytest
from sklearn.frozen import FrozenEstimator

from somkit import SOM, Grid, SOMClustering, SOMRegressor, metrics
from somkit.report.columns import Column
from somkit.report.privacy import FEWEST_ROWS, pool_cells


def test_other_columns_and_the_index_stay_out(som, birds, written):
    text = written(som, birds).all_text
    assert str(birds.wing.iloc[0]) in text
    for secret in ("ring-0", "patient-", "salary", str(birds.salary.iloc[0]), "species", "skua"):
        assert secret not in text


def test_a_column_is_added_only_by_name(som, birds, written):
    text = written(som, birds, show="ring").all_text
    assert "ring-007" in text
    assert "salary" not in text


def figures(column):
    """Every number in the page that stands for a value of this column."""
    means = column["sums"][column["present"] > 0] / column["present"][column["present"] > 0]
    standardized = np.concatenate([[0], column["plane"], means]).astype(float)
    return column["mean"] + column["deviation"] * standardized[~np.isnan(standardized)]


def test_without_rows_no_value_is_left_even_where_each_unit_is_a_row(written):
    X = np.random.default_rng(1).normal(size=(36, 3))
    som = SOM.from_codebook(X, (6, 6))
    regressor = SOMRegressor(FrozenEstimator(som)).fit(X, X[:, 0])

    def bared(report):
        """How many rows have all their values in the page."""
        gaps = [np.abs(figures(report.columns[f"x{k}"])[:, None] - X[:, k]).min(axis=0) for k in range(3)]
        return int((np.max(gaps, axis=0) < 1e-4).sum())

    assert bared(written(regressor, X)) == 36
    report = written(regressor, X, y=X[:, 0], rows=False)
    assert bared(report) == 0
    assert report.rows is None
    assert "This file holds no rows" in report.words
    assert all(column["present"].min() >= FEWEST_ROWS for column in report.columns.values())
    assert len(report.overview["sizes"]) == report.overview["nPools"]


def test_without_rows_outliers_rare_names_and_lone_values_are_withheld(written):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"income": rng.normal(50, 5, 200), "age": rng.normal(40, 9, 200), "job": "clerk"})
    X.loc[::2, "job"] = "nurse"
    X.loc[7, ["income", "job"]] = 8765, "astronaut"
    X["bonus"] = np.where(X.index == 9, 4321.0, np.nan)
    som = SOM((5, 5), random_state=0).fit(X)
    assert "8765" in str(metrics.diagnose(som, X))
    labels = np.where(X.index == 11, "leprosy", "well")
    report = written(som, X, y=labels, show={"name": [f"person {k}" for k in X.index]}, rows=False)
    for secret in ("astronaut", "leprosy", "person 1", "4321.0"):
        assert secret not in report.all_text
    assert "8765" not in report.words
    assert "a few extreme rows" in report.words
    assert figures(report.columns["income"]).max() < 8765 / 4
    assert figures(report.columns["bonus"]).tolist() == [0]


def test_a_cluster_too_small_to_hide_a_row_is_left_out_and_the_page_says_so(written):
    X = np.random.default_rng(0).normal(size=(60, 2))
    X[:2] += 40
    model = SOMClustering(2, som=FrozenEstimator(SOM.from_codebook([[0, 0], [40, 40]], (1, 2)))).fit(X)
    assert sorted(model.cluster_sizes_) == [2, 58]
    report = written(model, X, rows=False)
    assert "leave out 2 rows in smaller clusters" in report.words
    assert figures(report.columns["x0"]).max() < 3


def test_too_few_rows_to_hide_are_refused(som, birds, written):
    with pytest.raises(ValueError, match="at least 5 rows, but there are only 3"):
        written(som, birds[:3], rows=False)


@pytest.mark.parametrize("seed", range(10))
def test_pools_hold_enough_rows_and_stay_within_clusters(seed):
    rng = np.random.default_rng(seed)
    grid = Grid(tuple(rng.integers(1, 12, 2)))
    hits = rng.poisson(rng.choice([0.3, 2, 8]), grid.n_units)
    clusters = np.arange(grid.n_units) * 3 // grid.n_units
    pools = pool_cells(grid, hits, [Column("cluster", "cluster", "category", clusters, [], clusters)])
    for pool in range(pools.max() + 1):
        assert hits[pools == pool].sum() >= FEWEST_ROWS
        assert len(set(clusters[pools == pool])) == 1
    large_enough = np.bincount(clusters, hits)[clusters] >= FEWEST_ROWS
    np.testing.assert_array_equal(pools >= 0, (hits > 0) & large_enough)
