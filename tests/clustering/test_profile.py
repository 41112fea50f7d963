import json

import numpy as np
import pandas as pd
import pytest

import somkit
from somkit import SOM, SOMClustering, metrics, plot
from somkit.cli import main
from somkit.plot.canvas import without_pyplot


def customers(sizes=(200, 120, 80), seed=0):
    rng = np.random.default_rng(seed)
    group = np.repeat([0, 1, 2], sizes)
    return pd.DataFrame(
        {
            "spend": np.exp(rng.normal(np.array([3, 4, 7.5])[group], 0.7)).round(2),
            "visits": rng.normal(np.array([20, 50, 20])[group], 2).round(1),
            "change": np.where(rng.random(len(group)) < 0.1, np.nan, rng.normal(8 * (group == 2))),
            "plan": np.where(rng.random(len(group)) < np.array([0.1, 0.1, 0.9])[group], "gold", "basic"),
            "age": rng.integers(18, 80, len(group)),
            "town": rng.choice(["Ash", "Elm"], len(group)),
        }
    )


TABLE = customers()
FEATURES = TABLE.columns[:4]
MODEL = SOMClustering(3).fit(TABLE[FEATURES])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("segments")
    TABLE.assign(id=[f"C{n}" for n in range(400)]).to_csv(folder / "t.csv", index=False)
    somkit.train(folder / "t.csv", ignore=["age", "town"], clusters=3, output=folder / "m.som")
    return folder


@pytest.fixture
def run(folder, capsys, monkeypatch):
    monkeypatch.chdir(folder)

    def run(line, *more, status=0):
        assert main([*line.split(), *more]) == status
        return "".join(capsys.readouterr())

    return run


def test_the_profile_is_that_of_pandas_also_for_columns_that_are_no_features():
    found, groups = metrics.profile(MODEL, TABLE), TABLE.groupby(MODEL.labels_)
    assert found.index.tolist() == [*MODEL.cluster_names_, "all"]
    for name in "spend", "change", "age":
        expected = pd.concat([groups[name].describe(), TABLE[[name]].describe().T]).rename(
            columns={"50%": "median"}
        )
        statistics = ["count", "mean", "25%", "median", "75%"]
        np.testing.assert_allclose(found[name][statistics], expected[statistics])
    np.testing.assert_allclose(found["spend", "share of total"][:3], groups.spend.sum() / TABLE.spend.sum())
    assert "share of total" not in found["change"]
    for name, kind in ("plan", "gold"), ("town", "Elm"):
        shares = (TABLE[name] == kind).groupby(MODEL.labels_).mean()
        np.testing.assert_allclose(found[f"{name}={kind}", "share"][:3], shares)


def test_a_weighted_profile_is_that_of_repeated_rows():
    weights = np.arange(400) % 4
    found, repeated = metrics.profile(MODEL, TABLE, weights), TABLE.loc[TABLE.index.repeat(weights)]
    same = [key for key in found if key[1] in ("mean", "share", "share of total")]
    pd.testing.assert_frame_equal(found[same], metrics.profile(MODEL, repeated)[same])
    assert found["change", "75%"]["all"] == np.nanquantile(repeated.change, 0.75, method="inverted_cdf")


def test_traits_and_centres_of_a_compressed_column_are_true_of_the_rows():
    assert MODEL.som_.features_.transforms_of(0)
    spend = TABLE.spend.groupby(MODEL.labels_)
    np.testing.assert_allclose(MODEL.cluster_centers_[:, 0], spend.mean())
    said = MODEL.describe(4).traits[2].partition("high spend (median ")[2].partition(")")[0]
    figures = list(map(float, said.split(" against ")))
    assert figures == pytest.approx([spend.median()[2], TABLE.spend.median()], rel=0.02)


def test_a_merged_cluster_has_its_true_mean_in_place_of_a_median():
    model = SOMClustering(3).fit(TABLE[FEATURES]).merge(0, 1)
    said = model.describe(4).traits[0].partition("low spend (")[2].split()[0]
    assert float(said) == pytest.approx(TABLE.spend[model.labels_ == 0].mean(), rel=0.02)


def test_names_reach_the_mapped_table_and_the_codebook(run):
    assert "Big spenders: 80 rows" in run("clusters m.som --merge 0,1 -o n.som --rename", "2=Big spenders")
    run("map n.som t.csv -o mapped.csv")
    mapped = pd.read_csv("mapped.csv")
    assert set(mapped.cluster_name[320:]) == {"Big spenders"} and set(mapped.cluster[:320]) == {0}
    assert 0.3 < mapped.firmness.median() < 1
    assert somkit.train("mapped.csv", shape=(2, 2)).schema.names == TABLE.columns.tolist()
    run("convert n.som units.csv")
    np.testing.assert_array_equal(pd.read_csv("units.csv").cluster, somkit.load("n.som").unit_labels_)


@pytest.mark.parametrize("name", ["p.csv", "p.xlsx"])
def test_the_command_writes_the_profile(run, name):
    run(f"clusters m.som t.csv --profile {name}")
    written = somkit.read_table(name, categorical=["statistic"])["all"]
    expected = metrics.profile(somkit.load("m.som"), pd.read_csv("t.csv"))
    assert {"age", "town=Ash"} < set(expected.columns.levels[0])
    np.testing.assert_allclose(written, expected.loc["all"], rtol=1e-6)


def test_the_command_applies_a_file_of_edits(run, folder):
    (folder / "e.json").write_text(json.dumps({"n_clusters": 4, "names": {"3": "Last"}}))
    facts = json.loads(run("clusters m.som t.csv --edits e.json -o e.som --json --compare"))
    assert facts["clusters"][3]["name"] == somkit.load("e.som").cluster_names_[3] == "Last"
    assert facts["comparison"][2]["stability"] == facts["stability"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--rename 0=a", "with -o"),
        ("--rename a -o x.som", "number and its name"),
        ("--merge 0,9 -o x.som", "no cluster '9'"),
        ("--compare", "Name a table"),
        ("--edits t.csv -o x.som", "not a file of edits"),
        ("t.csv --profile t.csv", "also an input"),
        ("--rename 0=a -o x.csv", "end in .som"),
    ],
)
def test_what_cannot_work_is_refused(run, line, message):
    assert message in run(f"clusters m.som {line}", status=1)


def test_retraining_from_a_model_keeps_numbers_and_names(run):
    run("clusters m.som -o old.som --rename 2=Rich")
    customers((60, 100, 240), seed=1)[FEATURES].to_csv("later.csv", index=False)
    assert "Rich: 24" in run("train later.csv --previous old.som -o old.som")
    assert somkit.load("old.som").cluster_sizes_ == pytest.approx([60, 100, 240], abs=2)


def test_train_says_when_there_is_no_border_and_when_clusters_are_shaky(run):
    pd.DataFrame(np.random.default_rng(0).normal(size=(200, 4)), columns=list("abcd")).to_csv(
        "lump.csv", index=False
    )
    assert "no natural border" in (said := run("train lump.csv --clusters auto -o l.som"))
    assert f"--clusters {somkit.load('l.som').stable_counts_[-1]}" in said
    assert "shaky" in run("train lump.csv --clusters 6 --cluster-method ward -o l.som")
    assert "shaky" not in run("info m.som")


def test_plots_show_the_figures_and_the_names():
    table = metrics.profile(MODEL, TABLE)
    with without_pyplot():
        assert f"{table['visits', 'mean'].iloc[1]:.3g}" in [t.get_text() for t in plot.profile(MODEL).texts]
        [panel] = plot.boxes(MODEL, TABLE, ["age"]).axes
        np.testing.assert_allclose([bar.get_x() for bar in panel.patches], table["age", "25%"][:3])
        lengths = np.array([bars.datavalues.sum() for bars in plot.dendrogram(MODEL, TABLE).containers])
        np.testing.assert_allclose(lengths / lengths.sum(), [0.5, 0.3, 0.2])
        assert plot.clusters(MODEL).get_legend().texts[1].get_text() == f"1: {MODEL.cluster_names_[1]}"
        assert plot.cluster_counts(MODEL, TABLE).lines[0].get_xdata().tolist() == list(range(2, 13))


def test_a_model_without_clusters_has_no_profile():
    with pytest.raises(ValueError, match="no clusters"):
        metrics.profile(SOM((2, 2)).fit(TABLE), TABLE)
