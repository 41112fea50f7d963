import io
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from somkit import SOM, load, read_table, save
from somkit.engine import threads

ADDED = ["unit", "row", "column", "distance"]


def cells(source):
    return pd.read_csv(source, dtype=str, keep_default_na=False)


def test_rows_come_back_unchanged_with_their_places(somkit, birds, trained):
    result = somkit("map birds.som birds.csv -o out.csv --json").json
    assert (result["rows"], result["rows_without_values"]) == (60, 1)
    assert result["quantization_error"] == pytest.approx(trained["quantization_error"])
    out = cells("out.csv")
    pd.testing.assert_frame_equal(out.iloc[:, :5], birds)
    assert out.loc[3, ADDED].tolist() == ["-1", "", "", ""]
    som = load("birds.som")
    units, distances = getattr(som, "som_", som).winners(read_table("birds.csv").drop(3))
    expected = np.column_stack([units, units // 5, units % 5, distances])
    np.testing.assert_allclose(out.drop(3)[ADDED].astype(float), expected)


def test_rows_in_other_units_of_measure_are_pointed_out(somkit, birds, trained):
    assert somkit("map birds.som birds.csv -o out.csv").err == ""
    birds.drop(3).assign(wing=lambda rows: rows.wing.astype(float) * 10).to_csv("mm.csv", index=False)
    result = somkit("map birds.som mm.csv -o out.csv --json")
    assert result.json["unusual_rows"] == (pd.read_csv("out.csv").novelty > 0.99).sum() == 59
    assert "59 of 59 rows are unlike the training rows" in result.err


def test_another_dialect_order_and_case_give_the_same_places(somkit, birds, trained):
    other = birds.iloc[:, ::-1].rename(columns=lambda name: f" {name.upper()}").assign(Unit="1,234")
    other[" WING"] = other[" WING"].str.replace(".", ",")
    other.to_csv("other.csv", sep=";", index=False, encoding="utf-16")
    somkit("map birds.som birds.csv -o a.csv")
    assert "som_unit" in somkit("map birds.som other.csv -o b.parquet").out
    assert read_table("b.parquet", decimal=".")["som_unit"].tolist() == read_table("a.csv")["unit"].tolist()


def test_categories_that_look_like_numbers_stay_categories(somkit):
    Path("a.csv").write_text("grade,x\n" + "".join(f"{'12x'[i % 3]},{i % 7}.5\n" for i in range(42)))
    Path("b.csv").write_text("grade,x\n1,0.5\n2,1.5\n")
    somkit("train a.csv -o a.som")
    whole, part = (cells(io.StringIO(somkit(f"map a.som {name}.csv -o -").out)) for name in "ab")
    pd.testing.assert_frame_equal(part, whole[:2])


def test_the_model_remembers_marks_dates_and_arcsinh(somkit):
    rows = [f"2024-01-{i + 1:02},{(i % 5) * 100},{-200 if i == 2 else i % 3}\n" for i in range(30)]
    Path("a.csv").write_text("day,x,y\n" + "".join(rows))
    trained = somkit("train a.csv -o a.som --missing -200 --arcsinh 5 --include day --json").json
    assert load("a.som").codebook_[:, 1:].min() >= 0
    assert 100 < load("a.som").codebook_[:, 1].max() <= 400
    mapped = somkit("map a.som a.csv -o out.csv --json").json
    assert mapped["quantization_error"] == pytest.approx(trained["quantization_error"])
    assert cells("out.csv").loc[2, "y"] == "-200"
    assert "remembers" in somkit("map a.som a.csv -o out.csv --arcsinh 9").error


def test_a_missing_column_is_named_and_can_be_replaced(somkit, birds, trained):
    birds.rename(columns={"mass": "grams"}).to_csv("other.csv", index=False)
    assert "lacks: 'mass'" in somkit("map birds.som other.csv -o out.csv").error
    mapped = somkit("map birds.som other.csv -o out.csv --columns wing,grams,site --json").json
    assert mapped["quantization_error"] == pytest.approx(trained["quantization_error"])


def test_an_unseen_category_is_reported(somkit, birds, trained):
    birds.assign(site="Fair Isle").to_csv("other.csv", index=False)
    assert "does not know 'Fair Isle'" in somkit("map birds.som other.csv -o out.csv").err


def test_a_model_fitted_on_an_array_in_a_pipe(somkit, monkeypatch):
    save(SOM.from_codebook([[0, 0], [5, 5]], (1, 2)), "a.som")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"name,a,b\nx,5,4\ny,0,2\n")))
    assert (
        somkit("map a.som - -o -").out == "name,a,b,unit,row,column,distance\nx,5,4,1,0,1,1\ny,0,2,0,0,0,2\n"
    )


@pytest.mark.parametrize("command", ["map -o out.csv", "evaluate", "report -o out.html", "plot -o out.png"])
def test_jobs_limits_the_search_and_the_reading(somkit, trained, monkeypatch, command):
    counts, total = [], threads.total
    monkeypatch.setattr("pyarrow.set_cpu_count", counts.append)
    monkeypatch.setattr(threads, "total", lambda *given: counts.append(given[2]) or total(*given))
    assert somkit(f"{command} birds.som birds.csv --jobs 3").status == 0
    assert counts[:2] == [3, 3]
    assert set(counts) <= {1, 3}  # a search inside a block stays on that block's thread
