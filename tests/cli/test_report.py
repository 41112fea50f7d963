import re
from pathlib import Path

import pandas as pd
import pytest
from written import Written


def contents(path="birds.html"):
    """The page with its data unpacked, and its listed rows."""
    page = Written(Path(path))
    return page.all_text, page.rows and {"numbers": page.rows["numbers"]} | {
        column["name"]: column["texts"] for column in page.rows["columns"]
    }


def test_the_page_has_the_features_the_label_and_the_files_row_numbers(somkit, trained, birds):
    facts = somkit("report birds.som birds.csv -o birds.html --json").json
    assert (facts["rows_in_report"], facts["not_in_report"]) == (60, ["ring"])
    text, rows = contents()
    assert rows["species"] == list(birds.species)
    assert rows["site"] == list(birds.site.replace("NA", ""))
    assert rows["numbers"] == list(range(2, 62))
    assert "A map of birds.csv" in text
    assert "ring" not in rows


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_line_break_in_a_cell_leaves_the_row_numbers_of_a_spreadsheet(somkit, trained, birds, line_end):
    birds.loc[[2, 30], "ring"] = [f"lost{line_end}twice{line_end}", f"found{line_end}again"]
    birds.to_csv("broken.csv", index=False, lineterminator=line_end)
    assert somkit("report birds.som broken.csv -o birds.html --show ring").status == 0
    rows = contents()[1]
    assert rows["numbers"] == list(range(2, 62))
    assert rows["ring"][31] == birds.ring[31]


def test_ignored_columns_leave_neither_name_nor_value(somkit, birds):
    birds.assign(diagnosis=["scurvy", "rickets"] * 30).to_csv("birds.csv", index=False)
    assert somkit("train birds.csv -o birds.som --ignore diagnosis").status == 0
    assert "diagnosis (--show adds" in somkit("report birds.som birds.csv -o birds.html").out
    assert not re.search("diagnosis|scurvy|rickets", contents()[0])


def test_show_adds_a_name_and_max_rows_samples(somkit, trained, birds):
    result = somkit("report birds.som birds.csv -o birds.html --show RING --max-rows 25")
    assert "a sample of 25 of the 60 rows" in result.out
    rows = contents()[1]
    assert rows["ring"] == [birds.ring[number - 2] for number in rows["numbers"]]


def test_no_rows(somkit, trained, birds):
    assert "no rows" in somkit("report birds.som birds.csv -o birds.html --no-rows --show ring").out
    text, rows = contents()
    assert rows is None
    assert f'"{birds.ring[9]}"' not in text


def test_a_new_table_needs_no_label(somkit, trained, birds):
    birds.drop(columns=["species", "ring"]).to_csv("new.csv", index=False)
    assert somkit("report birds.som new.csv -o birds.html --json").json["not_in_report"] == []
    assert "species" not in contents()[1]


def test_dates_are_shown_as_dates(somkit, birds):
    days = [str(day.date()) for day in pd.date_range("2024-01-30", periods=60)]
    birds.assign(seen=days).to_csv("birds.csv", index=False)
    assert somkit("train birds.csv -o birds.som --include seen").status == 0
    assert somkit("report birds.som birds.csv -o birds.html").status == 0
    assert contents()[1]["seen"] == days


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o birds.csv", "also an input"),
        ("-o birds.pdf", "end its name in .html"),
        ("-o a.html --no-rows --max-rows 5", "does not go with --no-rows"),
        ("-o a.html --show rng", "Did you mean 'ring'?"),
    ],
)
def test_mistakes_are_named(somkit, trained, options, message):
    assert message in somkit(f"report birds.som birds.csv {options}").error


def test_train_writes_the_report_with_predictions_and_clusters(somkit, birds):
    options = "--label species --clusters 3 --ignore site --report birds.html"
    assert somkit(f"train birds.csv -o birds.som {options}").status == 0
    assert set(contents()[1]) == {
        *("numbers", "cluster", "species", "predicted species", "wing", "mass", "probability", "novelty")
    }


def test_train_writes_the_page_that_report_writes(somkit, birds):
    birds.assign(tag_id=range(1000, 1180, 3)).to_csv("birds.csv", index=False)
    page = "--show ring,tag_id --max-rows 25 --title Seabirds"
    assert somkit(f"train birds.csv -o birds.som --shape 4x5 --report first.html {page}").status == 0
    assert somkit(f"report birds.som birds.csv -o birds.html {page}").status == 0
    text, rows = contents("first.html")
    assert (text, rows) == contents()
    assert rows["tag_id"] == [str(994 + 3 * number) for number in rows["numbers"]]
    assert "--title is for --report" in somkit("train birds.csv -o birds.som --title Seabirds").error
