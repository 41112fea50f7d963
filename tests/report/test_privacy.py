import numpy as np
import pandas as pd
import pytest
from sklearn.frozen import FrozenEstimator

from somkit import SOM, Grid, SOMClustering, SOMRegressor, metrics
from somkit.report.axes import axis_for_plane
from somkit.report.columns import Column
from somkit.report.disclosure import FEWEST_ROWS, SHOWN, UNPUBLISHED
from somkit.report.privacy import Pools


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
    plane = column["plane"] + (column["origin"] - column["mean"]) / (column["deviation"] or 1)
    standardized = np.concatenate([[0], plane, means]).astype(float)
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
    assert len(report.overview["sizes"]) == report.overview["nPools"]


def test_without_rows_outliers_rare_names_and_lone_values_are_withheld(written):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"income": rng.normal(50, 5, 200), "age": rng.normal(40, 9, 200), "job": "clerk"})
    X.loc[::2, "job"] = "nurse"
    X.loc[7, ["income", "job"]] = 8765, "astronaut"
    X["bonus"] = np.where(X.index == 9, 4321.0, np.nan)
    som = SOM((5, 5), scale="standard", random_state=0).fit(X)
    assert "8765" in str(metrics.diagnose(som, X))
    labels = np.where(X.index == 11, "leprosy", "well")
    report = written(som, X, y=labels, show={"name": [f"person {k}" for k in X.index]}, rows=False)
    for secret in ("astronaut", "leprosy", "person 1", "4321.0"):
        assert secret not in report.all_text
    assert "8765" not in report.words
    assert "The details could show single values." in report.words
    assert figures(report.columns["income"]).max() < 60
    assert report.columns["income"]["deviation"] < 10
    assert report.overview["borders"].max() < 10 * np.median(report.overview["borders"])
    assert figures(report.columns["bonus"]).tolist() == [0]


def staff(seed):
    """A table with every kind of column that has bared a row, and its clusters."""
    rng = np.random.default_rng(seed)
    n_rows = rng.choice([40, 120, 300])

    def sometimes(share, values, otherwise=np.nan):
        return pd.Series(values).where(rng.random(n_rows) < share, otherwise)

    X = pd.DataFrame({"age": rng.normal(40, 9, n_rows), "pay": rng.lognormal(10, 0.5, n_rows)})
    X.iloc[: seed % 3] += [200, 1e6]  # a cluster of one or two
    X.iloc[-1] = np.nan  # a row with no place on the map
    shown = {
        "severance": sometimes(rng.choice([0.01, 0.05, 0.2]), rng.lognormal(10, 1, n_rows), 0),
        "hours": sometimes(0.1, rng.uniform(5, 39, n_rows), 40),
        "bonus": sometimes(rng.choice([0.02, 0.3, 0.9]), rng.normal(6000, 2000, n_rows)),
        "kelvin": sometimes(0.99, rng.normal(290, 1, n_rows), 900),
        "diagnosis": sometimes(0.2, rng.choice(["asthma", "gout", "mumps"], n_rows, p=[0.6, 0.35, 0.05])),
        "grade": pd.Series(np.where(X.age + rng.normal(size=n_rows) > 40, "senior", "junior")),
    }
    som = FrozenEstimator(SOM((4, 5), transforms={"pay": "log"} if seed % 2 else None, random_state=0).fit(X))
    return X, shown, SOMClustering(3, som=som).fit(X)


def published_sums(column, pools):
    """For each sum in the file, its bucket and a mask of the rows in it."""
    sets = np.where(column["withheld"] == SHOWN, -1 - np.arange(len(column["withheld"])), column["withheld"])
    assert not column["present"][sets == UNPUBLISHED].any()
    for name in set(sets) - {UNPUBLISHED}:
        first, *others = np.flatnonzero(sets == name)
        assert not column["present"][others].any()
        yield first, np.isin(pools, [first, *others])


def pools_of(model, X, report):
    clusters = Column("cluster", "cluster", "category", model.labels_, [""] * model.n_clusters_)
    pools = Pools.of_at_least(2 * FEWEST_ROWS, model.som_.grid_, model.som_.predict(X), clusters)
    np.testing.assert_array_equal(pools.of_cells, report.overview["pools"])
    return pools.rows.buckets


@pytest.mark.parametrize("seed", range(9))
def test_no_row_can_be_recovered_and_every_figure_is_true(written, seed):
    X, shown, model = staff(seed)
    report = written(model, X, show=shown, rows=False)
    pools = pools_of(model, X, report)
    check_that_nothing_else_is_told(report)
    for name, values in {**X, **shown}.items():
        column, has_value = report.columns[name], values.notna().to_numpy() & (pools >= 0)
        sums = [(bucket, rows & has_value) for bucket, rows in published_sums(column, pools)]
        for bucket, rows in sums:
            assert column["present"][bucket] == rows.sum()
            assert rows.sum() == 0 or rows.sum() >= FEWEST_ROWS
            (check_categories if column["categories"] else check_numbers)(column, bucket, values, rows)
        # The mean and the count of missing cells are sums too. Do all the equations together fix any row?
        equations = [rows for _, rows in sums] + [has_value] * (column["missing"] is not None)
        equations = np.array(equations, float).reshape(-1, len(X))
        assert np.diag(np.linalg.pinv(equations) @ equations).max() < 1 / FEWEST_ROWS + 1e-9
        if column["kind"] == "number" and column["present"].any():
            counted = equations.any(axis=0)
            assert column["mean"] == pytest.approx(values[counted].mean())
            assert (column["missing"] is None) == (counted.sum() < has_value.sum())
            squares = np.sort((values[has_value] - values.median()) ** 2)
            assert not column["deviationKnown"] or squares[-2:].sum() <= 0.85 * squares.sum()


def check_that_nothing_else_is_told(report):
    """Whoever adds to what such a page holds must show here that it bares no row."""
    assert report.parts == ["overview-data"]
    assert set(report.overview) == {
        *("grid", "pooled", "hits", "borders", "pools", "homes", "nPools", "sizes", "columns", "clustering")
    }
    assert report.overview["clustering"] == {
        "counts": [],
        "sampleRows": None,
        "chosenNames": [False] * 3,
        "stabilities": None,
        "onlyNames": False,
    }
    for column in report.columns.values():
        assert set(column) <= {
            *("name", "role", "kind", "categories", "merged", "similarityRank", "firstBucket", "withheld"),
            *("mean", "deviation", "deviationKnown", "missing", "origin", "plane", "present", "sums", "axis"),
        }
        if axis := column.get("axis"):  # it follows from the plane, which the page shows anyway
            plane = column["origin"] + column["plane"].astype(float) * (column["deviation"] or 1)
            assert axis == pytest.approx(axis_for_plane(plane), rel=1e-3)


def test_without_rows_a_cluster_is_not_named_for_a_rare_category_nor_an_axis_for_a_row(written):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"debt": rng.lognormal(7, 2, 200), "job": rng.choice(["clerk", "nurse"], 200)})
    X.loc[:2, "job"] = "astronaut"
    model = SOMClustering(3, som=SOM((5, 5), random_state=0)).fit(X)
    model.rename({0: "Regulars", 1: "high debt, job=astronaut"})  # as `match` would hand it on
    centre = written(model, X).columns["debt"]["axis"]["centre"]
    assert centre in X.debt.to_numpy()
    report = written(model, X, rows=False)
    assert report.columns["cluster"]["categories"] == ["Regulars", "Cluster 1", "Cluster 2"]
    assert "astronaut" not in report.all_text
    assert report.columns["debt"]["axis"]["centre"] not in X.debt.to_numpy()


def check_numbers(column, bucket, values, rows):
    total = column["mean"] * rows.sum() + (column["deviation"] or 1) * float(column["sums"][bucket])
    assert total == pytest.approx(values[rows].sum(), rel=1e-5, abs=1e-5 * column["deviation"])
    # Someone who guesses the usual value for all other rows must not get one or two rows' values.
    for guess in (0, values[:-1].median()):
        parts = np.sort(np.abs(values[rows] - guess))
        assert parts[-2:].sum() <= 0.85 * parts.sum()


def check_categories(column, bucket, values, rows):
    names = column["categories"]
    counts = column["sums"].reshape(-1, len(names))[bucket]
    named = values[rows].where(values.isin(names), names[-1])
    assert list(counts) == [(named == name).sum() for name in names]
    assert not {1, 2} & set(counts)
    assert all((values == name).sum() >= FEWEST_ROWS for name in names if "others)" not in name)


def test_thin_pools_still_count_in_the_averages_of_clusters_and_of_all_rows(written):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.normal(40, 3, 300) + np.arange(300) % 2 * 25, "pay": rng.normal(size=300)})
    bonus = (X.age * 100).where(rng.random(300) < np.where(X.age > 60, 0.5, 0.15))
    model = SOMClustering(2, som=SOM((6, 6), random_state=0)).fit(X)
    report = written(model, X, show={"bonus": bonus}, rows=False)
    column, clusters = report.columns["bonus"], report.columns["cluster"]["sums"].reshape(-1, 2).argmax(1)
    assert (column["withheld"] > UNPUBLISHED).sum() > 3
    assert column["mean"] == pytest.approx(bonus.mean())
    standardized = np.bincount(clusters, column["sums"]) / np.bincount(clusters, column["present"])
    means = column["mean"] + column["deviation"] * standardized
    np.testing.assert_allclose(means, bonus.groupby(model.labels_).mean(), rtol=1e-6)


def test_too_few_rows_to_hide_are_refused(som, birds, written):
    with pytest.raises(ValueError, match="at least 5 rows, but there are only 3"):
        written(som, birds[:3], rows=False)


@pytest.mark.parametrize("seed", range(10))
def test_pools_hold_enough_rows_and_stay_within_clusters_that_share_cells(seed):
    rng = np.random.default_rng(seed)
    grid = Grid(tuple(rng.integers(1, 12, 2)))
    units = rng.integers(grid.n_units, size=int(grid.n_units * rng.choice([0.3, 2, 8])) + 1)
    labels = np.minimum((units + rng.integers(2, size=len(units))) * 3 // grid.n_units, 2)
    pools = Pools.of_at_least(5, grid, units, Column("cluster", "cluster", "category", labels, [""] * 3))
    np.testing.assert_array_equal(pools.clusters[pools.rows.buckets], labels)
    assert (pools.rows.sizes() >= np.minimum(5, np.bincount(labels)[pools.clusters])).all()
    np.testing.assert_array_equal(np.flatnonzero(pools.of_cells >= 0), np.unique(units))
