"""Rows that follow each other in time."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from sklearn.datasets import load_wine

import somkit
from somkit import SOM, metrics, plot
from somkit.cli import main
from somkit.novelty.episodes import episodes

NAMES = [f"s{number}" for number in range(12)]
MIXING = np.eye(12) + np.random.default_rng(99).normal(0, 0.3, (12, 12))


def plant(n_rows, seed):
    """Sensors that share slow disturbances."""
    rng = np.random.default_rng(seed)
    slow = lfilter([0.44], [1, -0.9], rng.normal(size=(n_rows + 50, 12)), axis=0)[50:]
    return pd.DataFrame(slow @ MIXING + rng.normal(0, 0.5, (n_rows, 12)), columns=NAMES)


def faulty(n_rows, seed, start, stop, shift=10):
    rows = plant(n_rows, seed)
    rows.loc[start : stop - 1, "s3"] += shift
    return rows


@pytest.fixture(scope="module")
def model():
    return somkit.train(plant(1500, 0), window=5, shape=(8, 8))


@pytest.mark.parametrize("window", [1, 5])
def test_false_alarms_stay_rare_in_a_later_run(window):
    later = plant(4000, 100)
    shares = [(SOM(window=window).fit(plant(600, seed)).novelty(later) > 0.99).mean() for seed in range(4)]
    assert 0.001 < np.mean(shares) < 0.03


def test_rows_sorted_by_class_or_by_a_column_are_not_taken_for_a_series():
    wine, noise = load_wine().data, np.random.default_rng(0).normal(size=(2000, 6))
    for rows in (
        wine[np.argsort(wine[:, 0])],
        noise[np.argsort(noise[:, 0])],
        noise + np.arange(2000)[:, None] // 700 * 9,
    ):
        assert SOM().fit(rows).detector_.correlation_time == 1
    assert SOM().fit(plant(2000, 0)).detector_.correlation_time > 5


def test_a_window_catches_a_small_lasting_shift():
    rows = np.random.default_rng(0).normal(size=(3000, 6))
    shifted = rows[2000:] + 1.5 * np.eye(6)[2]
    alone, together = (SOM((5, 5), window=window).fit(rows[:2000]) for window in (1, 10))
    assert (alone.novelty(shifted) > 0.99).mean() < 0.2 < 0.8 < (together.novelty(shifted) > 0.99).mean()
    assert together.novelty_by_column(shifted).mean(axis=0).argmax() == 2


def test_a_long_series_is_calibrated_on_runs_of_it():
    som = SOM((4, 4), window=4).fit(plant(60_000, 0).iloc[:, :4])
    assert 0.003 < (som.novelty(plant(30_000, 1).iloc[:, :4]) > 0.99).mean() < 0.025


@pytest.mark.parametrize("method", ["novelty", "novelty_by_column"])
def test_chunks_get_the_scores_of_the_whole(model, method):
    rows, score = plant(60, 1), getattr(model, method)
    rows.iloc[[0, 20]], rows.iloc[30:40, 2] = np.nan, np.nan
    cuts = [0, 1, 3, 21, 22, 60]
    chunks = [score(rows[a:b], previous=rows[:a] if a else None) for a, b in pairwise(cuts)]
    np.testing.assert_allclose(np.concatenate(chunks), score(rows), atol=1e-9)


@pytest.mark.filterwarnings("ignore:.*unlike the training rows")
def test_a_mapped_folder_has_the_scores_of_the_whole_and_names_the_faulty_column(model, tmp_path):
    rows = faulty(200, 1, 100, 150)
    for number, (start, stop) in enumerate([(0, 102), (102, 104), (104, 200)]):
        rows[start:stop].to_parquet(tmp_path / f"{number}.parquet", index=False)
    somkit.save(model, path := tmp_path.parent / "plant.som")
    mapped = somkit.map_table(path, tmp_path)
    np.testing.assert_allclose(mapped.novelty, model.novelty(rows), atol=1e-9)
    assert (mapped.unusual_columns.notna() == (mapped.novelty > 0.99)).all()
    assert mapped.unusual_columns[105:150].str.startswith("s3").all()


def test_a_second_run_sets_the_alarm_line(model, tmp_path):
    (noisier := 1.3 * plant(3000, 2)).to_csv(tmp_path / "normal.csv", index=False)
    before = model.novelty(noisier)
    somkit.calibrate(model, tmp_path / "normal.csv", output=tmp_path / "new.som")
    assert (before > 0.99).mean() > 0.1
    assert (somkit.load(tmp_path / "new.som").novelty(noisier) > 0.99).mean() == pytest.approx(
        0.01, abs=0.002
    )
    np.testing.assert_array_equal(model.novelty(noisier), before)


def test_later_normal_runs_are_no_drift():
    som = SOM().fit(rows := plant(800, 0))
    metrics.remember_hits(som, rows)
    assert sum(metrics.drift(som, plant(800, seed)).drifted for seed in range(1, 11)) <= 1


def test_evaluation_says_what_changed_and_when(model):
    rows = faulty(600, 1, 200, 350).assign(time=pd.date_range("2024-05-01", periods=600, freq="min"))
    found = somkit.evaluate(model, rows).drift
    episode, change = found.episodes[0], found.columns[0]
    assert 198 <= episode.first <= 202 < 348 <= episode.last <= 380
    assert episode.since == str(rows.time[episode.first])
    assert (change.name, change.after - change.before) == ("s3", pytest.approx(10, abs=1.5))
    assert "s3 is up by" in str(found)


def test_a_sensor_that_is_out_of_step_is_named_although_it_stays_in_range():
    rng = np.random.default_rng(0)
    load = rng.normal(size=(1000, 1))
    rows = pd.DataFrame(load * [10, 5, 2, 1] + rng.normal(0, 0.1, (1000, 4)), columns=list("abcd"))
    rows.loc[800:, "b"] -= 1
    model = somkit.train(rows[:600])
    change = somkit.evaluate(model, rows[600:]).drift.columns[0]
    assert (change.name, change.offset) == ("b", pytest.approx(-1, abs=0.2))
    assert "lower than the other columns suggest" in str(change)
    assert somkit.map_table(model, rows[800:]).unusual_columns.str.startswith("b").mean() > 0.9


def test_the_commands_calibrate_in_place_and_lead_with_the_change(model, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    somkit.save(model, "plant.som")
    plant(500, 2).to_csv("normal.csv", index=False)
    faulty(300, 1, 100, 300).assign(hour=np.arange(300) / 2).to_csv("new.csv", index=False)
    assert main(["calibrate", "plant.som", "normal.csv", "-o", "plant.som"]) == 0
    assert len(somkit.load("plant.som").detector_.normal) == 500 - 8
    capsys.readouterr()
    assert main(["evaluate", "plant.som", "new.csv", "--time", "hour"]) == 0
    _, drift, column, *_ = capsys.readouterr().out.splitlines()
    assert "to row 299 (" in drift
    assert "to 149.5)" in drift
    assert column.split()[:4] == ["Columns", "s3", "is", "up"]


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_sensor_that_has_stopped_does_no_harm():
    rows = plant(300, 0)
    rows.loc[2:, "s1"] = np.nan
    som = SOM((4, 4), window=3).fit(rows)
    assert metrics.drift(som, faulty(300, 1, 100, 300).assign(s1=np.nan), rows).columns[0].name == "s3"


def test_episodes_bridge_short_lulls_and_pass_over_single_alarms():
    alarms = np.zeros(1000, bool)
    alarms[[5, 400, 402, 900]] = alarms[100:130] = alarms[600:700:2] = True
    assert episodes(alarms) == [range(600, 699), range(100, 130)]
    assert episodes(alarms[:90]) == []


def test_the_control_chart_marks_the_unusual_rows_and_leads_with_their_column(model):
    rows = faulty(300, 1, 100, 200)
    with plot.canvas.without_pyplot():
        top, bottom = plot.control_chart(model, rows).child_axes
    assert top.lines[1].get_xdata().tolist() == np.flatnonzero(model.novelty(rows) > 0.99).tolist()
    assert bottom.get_yticklabels()[0].get_text() == "s3"


@pytest.mark.parametrize("times", [pd.date_range("2024", periods=50), pd.to_timedelta(range(50), "min")])
def test_a_row_without_a_time_is_drawn_between_its_neighbours(model, times):
    with plot.canvas.without_pyplot():
        top, _ = plot.control_chart(model, plant(50, 1), times=times.where(np.arange(50) != 7)).child_axes
    steps = np.diff(top.lines[0].get_xdata())
    np.testing.assert_allclose(steps, steps[0])


def test_a_long_trajectory_is_smoothed_and_can_be_cut(model):
    units = np.random.default_rng(0).integers(64, size=1000)
    with plot.canvas.without_pyplot():
        whole = plot.trajectory(model, units=units, times=pd.date_range("2024", periods=1000))
        part = plot.trajectory(model, units=units, rows=slice(100, 120), smooth=10)
    assert len(whole.collections[-1].get_offsets()) == 40
    expected = model.grid_.positions[units[100:120]].reshape(2, 10, 2).mean(axis=1)
    np.testing.assert_allclose(part.collections[-1].get_offsets(), expected)


def test_the_printed_score_of_a_series_is_not_flattered_by_neighbouring_rows():
    # The target drifts by itself, so it can be told only from the rows just before and after.
    rng = np.random.default_rng(0)
    walks = pd.DataFrame(lfilter([1], [1, -0.97], rng.normal(size=(900, 9)), axis=0)).add_prefix("x")
    in_order, shuffled = (
        somkit.train(rows, target="x0").summary_ for rows in (walks, walks.sample(frac=1, random_state=0))
    )
    assert in_order.cross_validation["score"] < 0.3 < 0.6 < shuffled.cross_validation["score"]


@pytest.mark.parametrize("window", [0, 2.5, 101, 4])
def test_a_bad_window_is_refused(window):
    with pytest.raises(ValueError, match="window"):
        SOM(window=window).fit(plant(30, 0))


@pytest.mark.parametrize(("column", "value"), [("s4", np.nan), ("shift", "a new one")])
def test_a_column_that_has_gone_missing_has_drifted(column, value):
    rows = plant(1200, 0).assign(shift=["day", "night"] * 600).sample(frac=1, random_state=0)
    rows["s7"] = rows["s7"].mask(np.arange(1200) % 3 == 0)
    model = somkit.train(rows[:800])
    assert not metrics.drift(model, rows[800:]).drifted
    found = metrics.drift(model, rows[800:].assign(**{column: value}))
    assert [(change.name, change.missing) for change in found.columns] == [(column, (0, 1))]
    assert f"{column} has no usable value in 100% of the rows, against 0% before." in str(found)
