import pickle

import naive
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from somkit import SOM, load, save


@pytest.mark.parametrize("options", [{}, {"n_epochs": 10}, {"algorithm": "online"}, {"metric": "manhattan"}])
@pytest.mark.parametrize("n_rows", [400, 5000])
def test_about_one_in_a_hundred_new_rows_passes(options, n_rows):
    passed = []
    for seed in range(4):
        rows = naive.blobs(n_rows + 5000, 8, seed)
        scores = SOM(random_state=0, **options).fit(rows[:n_rows]).novelty(rows[n_rows:])
        passed.append([(scores > 0.99).mean(), (scores > 0.5).mean()])
    rare, half = np.mean(passed, axis=0)
    assert 0.004 < rare < 0.025
    assert 0.4 < half < 0.65


def test_a_strange_row_scores_high_and_its_column_is_named():
    frame = pd.DataFrame(naive.blobs(500, 3), columns=list("abc")).assign(kind=["x", "y"] * 250)
    som, strange = SOM().fit(frame), frame.head(3).assign(b=[60, 600, 6000])
    scores, shares = som.novelty(strange), som.novelty_by_column(strange)
    assert 0.99 < scores[0] < scores[1] < scores[2] <= 1
    assert shares.shape == (3, 4)
    assert (shares[:, 1] > 0.8).all()
    np.testing.assert_allclose(shares.sum(axis=1), 1)


def test_a_map_from_a_codebook_needs_calibrating():
    rows = naive.blobs(6000, 3)
    som = SOM.from_codebook(rows[:20], (4, 5))
    with pytest.raises(ValueError, match="calibrate_novelty"):
        som.novelty(rows)
    assert (som.calibrate_novelty(rows[20:3000]).novelty(rows[3000:]) > 0.9).mean() == pytest.approx(
        0.1, abs=0.02
    )


def test_a_stream_calibrates_as_it_goes():
    rows, som = naive.blobs(20_000, 5), SOM((6, 6))
    for chunk in np.split(rows[:15_000], 30):
        som.partial_fit(chunk)
    assert 0.004 < (som.novelty(rows[15_000:]) > 0.99).mean() < 0.02


def tight_and_loose(n_rows, seed):
    """Two groups: in the first, column 0 hardly varies."""
    rows = np.random.default_rng(seed).normal(size=(n_rows, 6))
    rows[::2, 1:] = 8 + 0.2 * rows[::2, 1:]
    rows[::2, 0] *= 0.01
    return rows


def test_a_row_is_judged_by_how_much_its_own_region_varies():
    som, rows = SOM(random_state=0).fit(tight_and_loose(2000, 0)), tight_and_loose(400, 1)
    rows[::2, 0] = 0.3
    assert (som.novelty(rows[::2]) > 0.99).mean() > 0.9
    assert (som.novelty(rows[1::2]) > 0.99).mean() < 0.04
    assert (som.novelty_by_column(rows[::2]).argmax(axis=1) == 0).all()


def test_false_alarms_stay_rare_with_categories_gaps_and_heavy_tails():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(naive.with_gaps(rng.standard_t(3, (9000, 4)), 0.1), columns=list("abcd"))
    frame = frame.assign(kind=rng.choice(list("wxyz"), 9000, p=[0.6, 0.3, 0.08, 0.02]))
    maps = [SOM(random_state=0).fit(frame[start : start + 1000]) for start in (0, 1000, 2000, 3000)]
    assert 0.004 < np.mean([som.novelty(frame[4000:]) > 0.99 for som in maps]) < 0.02


def test_false_alarms_stay_rare_where_most_columns_are_nearly_always_zero():
    counts = np.random.default_rng(0).poisson(np.geomspace(0.001, 3, 300), (5000, 300))
    maps = [SOM().fit(counts[start : start + 1000]) for start in (0, 1000, 2000)]
    assert 0.001 < np.mean([som.novelty(counts[3000:]) > 0.99 for som in maps]) < 0.02


def rare_amounts(rng, shape):
    return (rng.random(shape) < np.geomspace(1e-3, 0.1, shape[1])) * rng.gamma(2, 40, shape)


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (lambda rng: rare_amounts(rng, (1500, 200)), {}),
        (lambda rng: rare_amounts(rng, (1500, 200)), {"scale": "range"}),
        (lambda rng: rare_amounts(rng, (1500, 1100)), {}),
        (lambda rng: sparse.csr_array(rare_amounts(rng, (1500, 1100))), {}),
        (lambda rng: naive.with_gaps(rng.lognormal(0, 2, (1500, 200)), 0.1), {}),
    ],
    ids=["standard", "range", "no spreads", "sparse", "heavy tails"],
)
def test_false_alarms_stay_rare_where_single_rows_set_the_scale_of_columns(make, options):
    rows = make(np.random.default_rng(0))
    maps = [SOM(**options).fit(rows[start : start + 150]) for start in range(0, 900, 150)]
    assert 0 < np.mean([som.novelty(rows[900:]) > 0.99 for som in maps]) < 0.025


def test_heavy_tails_in_a_short_table_do_not_raise_the_bar_too_far():
    rows = np.random.default_rng(0).lognormal(0, 1.5, (4000, 10))
    faulty = rows[-200:] + 250 * np.eye(10)[0]
    maps = [SOM(scale="standard").fit(rows[start : start + 80]) for start in range(0, 3200, 80)]
    assert np.mean([som.novelty(faulty) > 0.99 for som in maps]) > 0.55


def test_a_column_that_never_varied_still_raises_the_alarm():
    rows = np.column_stack([naive.blobs(200, 4), np.zeros(200)])
    assert (SOM().fit(rows).novelty(rows[:20] + 5 * np.eye(5)[4]) > 0.99).all()


@pytest.mark.parametrize("factor", [1e-200, 1e200])
def test_the_size_of_the_numbers_does_not_matter(factor):
    rows = naive.blobs(400, 3)
    plain, scaled = (SOM((4, 4), scale=None).fit(rows[:300] * f).novelty(rows[300:] * f) for f in (1, factor))
    np.testing.assert_allclose(scaled, plain, atol=1e-4)


@pytest.mark.parametrize("rows", [np.ones((30, 3)), np.random.default_rng(0).normal(size=(30, 1100))])
def test_equal_or_very_long_rows_go_by_plain_distance(rows):
    som = SOM((2, 2)).fit(rows)
    assert som.detector_.is_plain
    assert som.novelty(rows[:1] + 9) > 0.99


def related(n_rows, seed):
    """Three groups, in which the last column follows the first closely."""
    rows = naive.blobs(n_rows, 7, 0)[np.random.default_rng(seed).permutation(n_rows)]
    return np.column_stack([rows, rows[:, 0] + np.random.default_rng(seed).normal(0, 0.01, n_rows)])


def test_a_broken_correlation_is_unusual_although_each_value_is_usual():
    rows = related(1500, 0)
    som, broken = SOM().fit(rows[:1000]), rows[1000:] + 0.2 * np.eye(8)[7]
    assert (som.novelty(broken) > 0.99).mean() > 0.95
    assert set(som.novelty_by_column(broken).argmax(axis=1)) == {0, 7}
    assert (som.novelty(naive.with_gaps(rows[1000:], 0.2)) > 0.99).mean() < 0.04


def test_a_row_between_two_groups_is_unusual_although_a_unit_lies_there():
    rows = np.random.default_rng(0).normal(size=(1000, 2)) + np.repeat([[0, 0], [20, 20]], 500, axis=0)
    som = SOM((10, 10), radius=(3, 1)).fit(rows)
    between = som.codebook_[np.abs(som.codebook_[:, 0] - 10).argmin()]
    assert abs(between[0] - 10) < 4
    assert som.novelty([between]) > 0.99


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_distances_and_shares_are_those_of_the_plain_definition(metric):
    rows = related(400, 0)
    som, new = SOM((4, 5), metric=metric).fit(rows[:300]), rows[300:]
    known = som.detector_.of_rows
    space, centres = known.space, known.space.normalize_units(known.centres)
    residuals = (space.normalize(som.rows(new).all_rows())[:, None] - centres) * space.scale
    nearest = ((residuals @ known.whitening) ** 2).sum(axis=2).argmin(axis=1)
    squares, gains = np.empty(100), np.empty((100, 8))
    for row, centre in enumerate(nearest):
        matrix = known.whitening / known.spreads[centre]
        squares[row] = (whitened := residuals[row, centre] @ matrix) @ whitened
        for feature, direction in enumerate(matrix):  # the least that is left once this feature may move
            gains[row, feature] = squares[row] - np.linalg.lstsq(direction[:, None], whitened)[1][0]
    np.testing.assert_allclose(som.detector_.distances(som.rows(new)) ** 2, squares / 8, rtol=1e-6)
    np.testing.assert_allclose(som.novelty_by_column(new), gains / gains.sum(axis=1)[:, None], atol=1e-6)


def test_one_cloud_gets_hotellings_statistic_over_the_cells_present():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(550, 12)) @ (rng.normal(size=(12, 12)) * np.geomspace(1, 0.01, 12)[:, None])
    som, new = SOM().fit(rows[:500]), naive.with_gaps(rows[500:], 0.2)
    new[7] = np.nan
    known, expected = som.detector_.of_rows, np.full(50, np.nan)
    covariance = np.linalg.inv(known.whitening @ known.whitening.T) / np.outer(*[known.space.scale] * 2)
    np.testing.assert_allclose(covariance, np.cov(rows[:500].T), rtol=0.01, atol=1e-3)
    for number, row in enumerate(new - rows[:500].mean(axis=0)):
        if (has := ~np.isnan(row)).any():
            expected[number] = row[has] @ np.linalg.solve(covariance[np.ix_(has, has)], row[has]) / has.sum()
    np.testing.assert_allclose(som.detector_.distances(som.rows(new)) ** 2, expected, rtol=1e-6)
    assert np.isnan(som.novelty_by_column(new)[7]).all()


@pytest.mark.parametrize(
    "repeat", [lambda rows: np.repeat(rows, 5, axis=0), lambda rows: np.tile(rows, (20, 1))]
)
def test_copies_of_a_row_count_as_one_heavier_row(repeat):
    rows = naive.blobs(3200, 5)
    single, copied = (SOM((8, 8)).fit(some).novelty(rows[200:]) for some in (rows[:200], repeat(rows[:200])))
    assert (copied > 0.99).mean() < 0.02
    assert np.abs(copied - single).mean() < 0.05


def test_in_a_short_questionnaire_copies_are_normal_and_a_new_pattern_is_not():
    answers = np.random.default_rng(0).integers(3, size=(900, 2))
    frame = pd.DataFrame(answers[:, [0, 0, 1]], columns=list("abc")).astype(str)
    som = SOM().fit(frame)
    assert som.novelty(frame).max() < 0.99 < som.novelty(frame.head(1).assign(a="0", b="1"))


def test_a_stream_takes_over_from_the_fit_only_when_it_is_long_enough():
    rows = naive.blobs(6000, 4)
    som = SOM((5, 5)).fit(rows[:1000])
    before = som.novelty(rows[3000:])
    np.testing.assert_array_equal(som.partial_fit(rows[1000:1010]).novelty(rows[3000:]), before)
    assert som.partial_fit(rows[1010:2000]).detector_.is_plain
    assert not som.calibrate_novelty(rows[2000:4000]).detector_.is_plain
    assert (som.novelty(rows[4000:]) > 0.9).mean() == pytest.approx(0.1, abs=0.03)


def test_the_table_may_change_after_the_fit_and_no_row_of_it_is_stored(tmp_path):
    rows = naive.blobs(300, 4)
    expected, som = SOM().fit(rows).novelty(rows), SOM().fit(spoiled := rows.copy())
    spoiled[:] = 0
    pickled = pickle.dumps(som)
    assert not any(row.tobytes() in pickled for row in rows)
    save(som, tmp_path / "map.som")
    for copy in som, pickle.loads(pickled), load(tmp_path / "map.som"):
        np.testing.assert_array_equal(copy.novelty(rows), expected)


def test_huge_values_are_unusual_and_infinite_ones_are_refused():
    som = SOM().fit(naive.blobs(300, 3))
    assert som.novelty([[1e300, 0, np.nan], [0, -1e300, 0]]).min() > 0.999
    with pytest.raises(ValueError, match=r"Row 1 .* infinity"):
        som.novelty([[0, 0, 0], [0, np.inf, 0]])
    with pytest.raises(ValueError, match="No row has a usable value"):
        som.calibrate_novelty(np.full((5, 3), np.nan))


@pytest.mark.parametrize("n_features", [6, 270], ids=["whitened", "not whitened"])
def test_a_wrong_category_is_blamed_and_not_the_numbers(n_features):
    rng, kinds = np.random.default_rng(0), np.arange(1200) % 3
    centres = np.zeros((3, n_features))
    centres[:, :6] = 4 * np.tile(np.eye(3), 2)
    table = pd.DataFrame(centres[kinds] + rng.normal(size=(1200, n_features))).add_prefix("x")
    table["kind"] = np.array(["a", "b", "c"])[kinds]
    som = SOM((4, 4), feature_weights={"kind": 4}, random_state=0).fit(table[:900])
    wrong = table[900:].assign(kind=np.roll(table["kind"][900:], 1))
    wrong.iloc[::5, 0] = np.nan
    assert (som.novelty_by_column(wrong).argmax(axis=1) == n_features).mean() > 0.9
    assert (som.novelty_by_column(table[900:].assign(x3=30.0)).argmax(axis=1) == 3).all()
