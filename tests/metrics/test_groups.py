import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import pdist, squareform

import somkit
from somkit import SOM, metrics
from somkit.engine.source import Source
from somkit.metrics import medians

SHOPS = [f"s{number}" for number in range(1, 13)]
KINDS = pd.Series(["town"] * 6 + ["mall"] * 6, SHOPS)


@pytest.fixture(scope="module")
def sales():
    """Three kinds of sale. The last is commoner in malls."""
    rng, frames = np.random.default_rng(0), []
    for number, shop in enumerate(SHOPS):
        kind = rng.choice(3, 100 + 17 * number, p=[0.5, 0.4, 0.1] if number < 6 else [0.3, 0.3, 0.4])
        values = 8 * np.eye(3)[kind] + rng.normal(size=(len(kind), 3))
        frames.append(pd.DataFrame(values, columns=list("abc")).assign(shop=shop, site=KINDS[shop]))
    frame = pd.concat(frames, ignore_index=True)
    frame.loc[::7, "b"] = np.nan
    return frame


@pytest.fixture(scope="module")
def model(sales):
    return somkit.train(sales, group="shop", ignore="site", clusters=3, shape=(5, 5))


@pytest.mark.parametrize("by", ["cluster", "unit"])
def test_counts_shares_and_medians_are_those_of_pandas(model, sales, by):
    found = metrics.by_group(model, sales, "shop", by=by)
    parts = (model if by == "cluster" else model.som_).predict(sales)
    expected = pd.crosstab(sales["shop"], parts).reindex(index=SHOPS, columns=found.counts.columns).fillna(0)
    assert found.counts.index.tolist() == SHOPS
    np.testing.assert_array_equal(found.counts, expected)
    np.testing.assert_allclose(found.shares, expected / expected.to_numpy().sum(axis=1, keepdims=True))
    middles = sales.groupby(["shop", parts])[list("abc")].median()
    np.testing.assert_allclose(found.medians, middles.reindex(found.medians.index))


def test_a_weight_counts_as_so_many_rows(model, sales):
    weights = np.random.default_rng(1).integers(0, 4, len(sales))
    weighted = metrics.by_group(model, sales, sales["shop"], sample_weight=weights).table()
    repeated = metrics.by_group(model, sales.loc[sales.index.repeat(weights)], "shop").table()
    pd.testing.assert_frame_equal(weighted.iloc[:, :4], repeated.iloc[:, :4], check_dtype=False)
    rows = sales.loc[sales.index.repeat(weights)]
    lower = rows.groupby(["shop", model.predict(rows)])["b"].quantile(interpolation="lower")
    np.testing.assert_allclose(weighted["median b"], lower.loc[SHOPS])


def test_the_test_is_over_groups(model, sales):
    found = metrics.by_group(model, sales, "shop")
    change, shares = found.compare(KINDS), found.shares.to_numpy()
    p = stats.mannwhitneyu(shares[6:], shares[:6], method="exact").pvalue
    np.testing.assert_allclose(change[["p", "q"]].T, [p, stats.false_discovery_control(p)])
    assert change["change"].max() == pytest.approx(0.3, abs=0.05)
    paired = found.compare(KINDS, dict(zip(SHOPS, "abcdeffedcba", strict=True)))
    np.testing.assert_allclose(paired["p"], stats.wilcoxon(shares[:5:-1], shares[:6]).pvalue)
    pd.testing.assert_frame_equal(somkit.group_table(model, sales, compare="site"), change.reset_index())
    with pytest.warns(UserWarning, match="no p below 0.33"), pytest.warns(match="No condition .* 's1'"):
        found.compare(KINDS[4:8])


def test_comparisons_that_make_no_sense_are_refused(model, sales):
    found = metrics.by_group(model, sales, "shop")
    with pytest.raises(ValueError, match="two conditions, but they have 'town'"):
        found.compare(KINDS[:6])
    with pytest.raises(ValueError, match="one group of each condition, unlike 'f', 'g'"):
        found.compare(KINDS, dict(zip(SHOPS, "abcdefabcdeg", strict=True)))
    with pytest.raises(ValueError, match="'mall' has several values in 'shop'"):
        somkit.group_table(model, sales, group="site", compare="shop")


def test_balance_gives_a_small_group_as_many_units_as_a_large_one():
    values = np.random.default_rng(0).normal(size=(2100, 2)) + np.repeat([0, 10], [2000, 100])[:, None]
    frame = pd.DataFrame(values, columns=["x", "y"]).assign(batch=np.repeat(["large", "small"], [2000, 100]))
    weights = pd.Series(metrics.equal_weights(frame["batch"]))
    assert weights.groupby(frame["batch"]).sum().tolist() == pytest.approx([1050, 1050])
    plain, even = (somkit.train(frame, group="batch", balance=on, shape=(6, 6)) for on in (False, True))
    assert (plain.codebook_[:, 0] > 5).sum() < 14 <= (even.codebook_[:, 0] > 5).sum()


@pytest.mark.parametrize("shape", [(1, 1), (1, 2), (6, 7)])
def test_the_tree_is_the_shortest_and_its_layout_follows_it(shape):
    codebook = np.random.default_rng(0).normal(size=(shape[0] * shape[1], 4))
    edges, lengths, positions = metrics.spanning_tree(SOM.from_codebook(codebook, shape))
    apart = squareform(pdist(codebook))
    assert lengths.sum() == pytest.approx(minimum_spanning_tree(apart).sum())
    np.testing.assert_allclose(lengths, apart[tuple(edges.T)])
    drawn = squareform(pdist(positions))[tuple(edges.T)]
    np.testing.assert_allclose(drawn**2 * lengths.sum(), lengths * len(lengths), rtol=1)


def test_a_group_in_another_letter_case_is_the_same_group():
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)), columns=["a", "b"])
    clean = rows.assign(shop=["north", "south"] * 30)
    typed = clean.assign(shop=["NORTH", "South", *clean.shop[2:]])
    model = somkit.train(clean, ignore="shop", clusters=2)
    expected = somkit.group_table(model, clean, group="shop")
    pd.testing.assert_frame_equal(somkit.group_table(model, typed, group="shop"), expected)


def test_medians_of_more_cells_than_are_read_at_once():
    rows = np.random.default_rng(0).random((9000, 1000), np.float32)
    labels = np.arange(len(rows)) // 3000
    found = medians.medians_by_label(Source(rows), labels, 3)
    np.testing.assert_allclose(found[:, :5], np.median(rows[:, :5].reshape(3, -1, 5), axis=1), rtol=1e-6)


def test_the_groups_may_be_a_feature_and_equal_weights_are_summed(sales, tmp_path):
    import dask.dataframe as dd

    rows = sales[["a", "b", "shop"]]
    som = SOM((2, 2)).fit(rows)
    expected = metrics.by_group(som, rows, rows["shop"]).counts
    rows.to_csv(tmp_path / "rows.csv", index=False)
    for table in rows, dd.from_pandas(rows, 2), tmp_path / "rows.csv":
        np.testing.assert_array_equal(metrics.by_group(som, table, "shop").counts, expected)
    weighted = metrics.by_group(som, rows, "shop", sample_weight=np.full(len(rows), 3))
    np.testing.assert_array_equal(weighted.counts, 3 * expected)
