"""A model needs none of its training's reading options again, and none of them costs a row."""

import gzip

import numpy as np
import pandas as pd
import pytest

import somkit

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ROWS = pd.DataFrame(np.random.default_rng(0).normal(50, 9, (40, 3)).round(1), columns=list("abc"))
TEXT = ROWS.to_csv(index=False)


def train(path, **options):
    return somkit.train(path, shape=(2, 2), scale="standard", **options)


def workbook(path, **sheets):
    with pd.ExcelWriter(path, engine="xlsxwriter") as writer:
        for name, rows in sheets.items():
            rows.to_excel(writer, sheet_name=name, index=False)
    return path


def test_the_sheet_with_the_models_columns_is_found(tmp_path):
    other = ROWS.set_axis(list("xyz"), axis="columns")
    model = train(path := workbook(tmp_path / "a.xlsx", Other=other, Old=ROWS[:30], New=ROWS), sheet="old")
    assert len(somkit.map_table(model, path)) == 30
    with pytest.warns(UserWarning, match="Read the sheet 'Few'"):
        assert len(somkit.map_table(model, workbook(path, Old=other, Few=ROWS[:3]))) == 3
    with pytest.raises(ValueError, match=r"Several sheets could be the data: 'A'.*'B'"):
        somkit.map_table(model, workbook(path, Other=other, A=ROWS, B=ROWS))


def test_a_row_of_units_is_skipped_only_where_there_is_one(saved):
    units = TEXT.replace("\n", "\ncm,cm,kg\n", 1)
    model = train(saved(units), skip_rows=2)
    assert len(somkit.map_table(model, saved(TEXT, "plain.csv"))) == 40
    with pytest.warns(UserWarning, match="Read with --skip-rows 2, as in training"):
        assert len(somkit.map_table(model, saved(units + "1,2,3\n", "more.csv"))) == 41


def test_joined_names_are_found_also_in_chunks(saved, tmp_path):
    units = TEXT.replace("\n", "\ncm,cm,kg\n", 1)
    model = train(saved(units), header_row="1-2")
    paths = [saved(gzip.compress(units.encode()), name) for name in ("a.csv.gz", "b.csv.gz")]
    assert somkit.map_table(model, paths)["c kg"].tolist() == 2 * ROWS["c"].tolist()


def test_rows_further_down_are_skipped_in_the_training_file_alone(saved):
    def with_maxima(rows):
        return rows.to_csv(index=False) + "\n" + ",".join(map(str, rows.max())) + "\n"

    model = train(path := saved(with_maxima(ROWS[:20])), skip_rows="22-")
    assert len(somkit.map_table(model, path)) == 20
    with pytest.raises(ValueError, match="Row 43 looks like statistics"):
        somkit.map_table(model, saved(with_maxima(ROWS)))


def test_the_encoding_and_the_decimal_mark_settle_what_a_file_leaves_open(saved):
    text = "town;x\n" + "Омск;1,250\nТверь;2,500\n" * 10  # noqa: RUF001
    model = train(saved(text.encode("cp1251")), encoding="cp1251", decimal=",")
    for content in text.encode("cp1251"), text, text.replace(",250", ".25").replace(",500", ".5"):
        mapped = somkit.map_table(model, saved(content))
        assert mapped[["town", "x"]][:2].to_numpy().tolist() == [["Омск", 1.25], ["Тверь", 2.5]]


def test_the_order_of_dates_too(saved):
    model = train(saved("day,x\n" + "01/02/2024,1\n03/06/2024,5\n" * 10), include="day", date_order="dmy")
    open_, proven = (
        somkit.map_table(model, saved(f"day,x\n{day},1\n")) for day in ("01/02/2024", "2024-02-01")
    )
    assert open_["distance"][0] == proven["distance"][0]
