import numpy as np
import pandas as pd
import pytest

import somkit
from somkit.cli import main


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (150, 3)), columns=list("abc"))
    frame = frame.assign(sum=frame.a + frame.b, product=(frame.a * frame.c).where(frame.index % 5 > 0))
    frame.to_csv("t.csv", index=False)
    return frame


def test_several_targets_and_their_quantiles_go_through_the_commands(table, capsys):
    for command in (
        "train t.csv --target sum,product --quantiles 0.1,0.9 -o m.som --report r.html",
        "map m.som t.csv -o out.csv",
        "evaluate m.som t.csv",
    ):
        assert main(command.split()) == 0
    assert "sum, product" in capsys.readouterr().out
    model, written = somkit.load("m.som"), pd.read_csv("out.csv")
    assert model.som_.features_.names == list("abc")
    np.testing.assert_allclose(
        written[["prediction_sum", "prediction_product"]], model.predict(table), atol=1e-5
    )
    np.testing.assert_allclose(
        written["quantile_0.9_sum"], model.predict_quantiles(table)[:, 0, 1], atol=1e-5
    )
    assert somkit.train("out.csv", ignore=["sum", "product"]).som_.features_.names == list("abc")
    scores = somkit.evaluate(model, table[:100]).scores
    assert scores["r2"] == pytest.approx(model.score(table[:100], ["sum", "product"]))
    assert scores["r2"] > 0.95 and scores["targets"]["product"]["rows"] == 80


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"quantiles": 0.5}, "needs --target"),
        ({"target": "sum", "quantiles": "5%,95%"}, "between 0 and 1"),
        ({"target": ["sum", "total"]}, "no column 'total'"),
        ({"target": ["sum", "a"], "sample_weight": "a"}, "cannot be both"),
    ],
)
def test_mistakes_are_named(table, options, cause):
    with pytest.raises(ValueError, match=cause):
        somkit.train(table, **options)


def test_map_writes_the_weights_that_make_a_table_resemble_another(table):
    model, sample = somkit.SOM((3, 4), random_state=0).fit(table[list("abc")]), table[table.a > 0.3]
    expected = somkit.metrics.matching_weights(model, sample, table)
    with pytest.warns(UserWarning, match=f"{expected.unmatched:.1%} of the rows to resemble"):
        np.testing.assert_allclose(somkit.map_table(model, sample, resemble="t.csv").weight, expected.weights)
