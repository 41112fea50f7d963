import naive
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from somkit import SOM
from somkit.novelty import scores
from somkit.novelty.rescaling import as_if_new
from somkit.novelty.spreads import strangeness
from somkit.training import fitting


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
    assert np.median(som.winners(rows[::2])[1]) < np.quantile(som.normal_distances_, 0.99)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_strangeness_is_the_mean_square_in_spreads_over_the_cells_present(metric):
    rows = naive.with_gaps(naive.blobs(300, 4), 0.15)
    rows[7] = np.nan
    som = SOM((4, 5), metric=metric).fit(rows)
    units, space, sizes = som.predict(rows), som.space_, som.spreads_.sizes
    gaps = (space.normalize(rows) - space.normalize_units(som.codebook_)[units]) * space.scale
    expected = np.sqrt(np.ma.masked_invalid((gaps / sizes[units]) ** 2).mean(axis=1).filled(np.nan))
    np.testing.assert_allclose(strangeness(som.search_, sizes, som.rows(rows), units), expected)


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


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_cell_that_sways_its_column_is_put_where_the_scaling_of_the_other_rows_would(form, weighted):
    rng = np.random.default_rng(0)
    rows, weights = rare_amounts(rng, (60, 40)), rng.uniform(0.5, 2, 60) if weighted else None
    outset = fitting.set_out(SOM(), form(rows), weights, rng)
    sample = outset.source.drawn_by_weight(60)
    given, moved = sample.matrix[:], as_if_new(sample, outset, "standard").matrix[:]
    assert (moved != given).sum() > 20
    for row, feature in np.argwhere(moved != given):
        others = rows[:, feature] != given[row, feature]
        column, their = rows[others, feature], weights[others] if weighted else None
        mean = np.average(column, weights=their)
        deviation = np.average((column - mean) ** 2, weights=their) ** 0.5 or 1
        score = (moved[row, feature] - mean) * outset.plan.space.scale[feature]
        assert score == pytest.approx((given[row, feature] - mean) / deviation)


@pytest.mark.parametrize("n_categories", [5, 400])
def test_a_rare_category_is_left_where_it_is(n_categories):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"kind": np.arange(500).clip(0, n_categories).astype(str), "a": rng.normal(size=500)}
    )
    frame.loc[0, "a"] = 100
    outset = fitting.set_out(SOM(), frame, None, rng)
    changed = as_if_new(outset.source, outset, "standard").matrix[:] != outset.source.matrix[:]
    assert np.argwhere(changed).tolist() == [[0, n_categories + 1]]


def test_heavy_tails_in_a_short_table_do_not_raise_the_bar_too_far():
    rows = np.random.default_rng(0).lognormal(0, 1.5, (4000, 10))
    faulty = rows[-200:] + 250 * np.eye(10)[0]
    maps = [SOM().fit(rows[start : start + 80]) for start in range(0, 3200, 80)]
    assert np.mean([som.novelty(faulty) > 0.99 for som in maps]) > 0.55


def test_a_column_that_never_varied_still_raises_the_alarm():
    rows = np.column_stack([naive.blobs(200, 4), np.zeros(200)])
    assert (SOM().fit(rows).novelty(rows[:20] + 5 * np.eye(5)[4]) > 0.99).all()


def test_spreads_go_when_the_units_move_and_calibrating_brings_them_back():
    rows = naive.blobs(6000, 4)
    streamed, turned = SOM((5, 5)).fit(rows[:1000]).partial_fit(rows[:10]), SOM((5, 5)).fit(rows[:1000])
    turned.codebook_ = turned.codebook_[::-1]
    for som in streamed, turned:
        assert som.spreads_ is None
        assert som.calibrate_novelty(rows[1000:3000]).spreads_ is not None
        assert (som.novelty(rows[3000:]) > 0.9).mean() == pytest.approx(0.1, abs=0.025)


@pytest.mark.parametrize("factor", [1e-200, 1e200])
def test_the_size_of_the_numbers_does_not_matter(factor):
    rows = naive.blobs(400, 3)
    plain, scaled = (SOM((4, 4), scale=None).fit(rows[:300] * f).novelty(rows[300:] * f) for f in (1, factor))
    np.testing.assert_allclose(scaled, plain, atol=1e-4)


@pytest.mark.parametrize("rows", [np.ones((30, 3)), np.random.default_rng(0).normal(size=(30, 1100))])
def test_equal_or_very_long_rows_go_by_plain_distance(rows):
    som = SOM((2, 2)).fit(rows)
    assert som.spreads_ is None
    assert som.novelty(rows[:1] + 9) > 0.99


def test_a_table_of_categories_alone_is_ranked_by_plain_distance():
    frame = pd.DataFrame(np.random.default_rng(0).choice(list("abcd"), (700, 6)))
    som = SOM(random_state=0).fit(frame[:500])
    by_distance = scores.scores(som.winners(frame[500:])[1][:, 0], som.normal_distances_)
    np.testing.assert_allclose(som.novelty(frame[500:]), by_distance, atol=0.005)


@pytest.mark.parametrize(
    ("metric", "power", "has_spreads"),
    [("manhattan", 2, True), ("euclidean", 2, False), ("manhattan", 1, False), ("chebyshev", 1e9, False)],
)
def test_columns_share_out_the_distance(metric, power, has_spreads):
    frame = pd.DataFrame(naive.with_gaps(naive.blobs(200, 3), 0.1), columns=list("abc"))
    frame["kind"] = ["x", "y"] * 100
    frame.iloc[5] = np.nan
    som = SOM((3, 3), metric=metric).fit(frame)
    units, rows = som.predict(frame), som.rows(frame)
    gaps = np.nan_to_num(np.abs(rows.block(0, 200).rows - som.codebook_[units]) * som.space_.scale)
    if has_spreads:
        gaps /= som.spreads_.sizes[units]
    else:
        som.spreads_ = None
    with np.errstate(invalid="ignore"):
        parts = np.add.reduceat((gaps / gaps.max(axis=1, keepdims=True)) ** power, range(4), axis=1)
    np.testing.assert_allclose(som.novelty_by_column(rows), parts / parts.sum(axis=1, keepdims=True))
