"""Any table, written in any dialect, reads back the same and is written back unchanged."""

import csv
import io

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from somkit import read_table
from somkit.io.writers import write_chunks
from somkit.tables import TableOptions, open_table

quick = settings(
    max_examples=60,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
WORDS = ["red", "Café crème", "a,b", "a;b", 'say "hi"', "two\r\nlines", "#", "x|y", "Größe", "50 m run"]


@st.composite
def tables(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n_rows = draw(st.sampled_from([3, 8, 150]))
    kinds = draw(
        st.permutations(
            ["amount", *draw(st.lists(st.sampled_from(["amount", "count", "word"]), min_size=1, max_size=5))]
        )
    )
    columns = {}
    for position, kind in enumerate(kinds):
        if kind == "word":
            values = rng.choice(WORDS, n_rows).tolist()
        elif kind == "count":
            values = rng.integers(-50, 10**6, n_rows).tolist()
        else:
            values = np.round(rng.normal(size=n_rows) * 10.0 ** rng.integers(0, 7), 2).tolist()
        if position and kind != "word" and draw(st.booleans()):
            values[rng.integers(n_rows)] = None
        columns[f"{kind} {position} ({draw(st.sampled_from(['kg', '°C', 'a, b']))})"] = values
    return columns


@st.composite
def files(draw):
    columns = draw(tables())
    delimiter, decimal = draw(st.sampled_from(",;\t|")), draw(st.sampled_from(".,"))
    grouping = draw(st.sampled_from(["", " ", "'", "\xa0", "," if decimal == "." else "."]))
    dress = draw(st.sampled_from(["{}", "{}%", "{} €", " {} "]))
    mark = draw(st.sampled_from(["", "NA", "n/a", "-", "NULL", "#N/A"]))

    def cell(value):
        if value is None or isinstance(value, str):
            return value or mark
        text = f"{value:,.2f}" if isinstance(value, float) else f"{value:,}"
        return dress.format(text.translate({ord(","): grouping, ord("."): decimal}))

    rows = [list(columns), *([cell(value) for value in row] for row in zip(*columns.values(), strict=True))]
    above = draw(st.sampled_from([[], [["Survey of 2024, final"], []], [["# note"], ["# more"]]]))
    trailing = [""] * draw(st.integers(0, 2))
    lines = [*above, *(row + trailing for row in rows)]
    if draw(st.booleans()):
        lines.insert(-1, draw(st.sampled_from([[], [""] * len(rows[0])])))
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=delimiter,
        lineterminator=draw(st.sampled_from(["\n", "\r\n", "\r"])),
        quoting=draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
    ).writerows(lines)
    encoding = draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    return columns, rows, text.getvalue().encode(encoding)


@quick
@given(files())
def test_every_dialect_reads_back(saved, file):
    columns, _, content = file
    frame = read_table(saved(content))
    assert frame.astype(object).where(frame.notna(), None).to_dict("list") == columns


@quick
@given(files())
def test_every_dialect_is_written_back_cell_for_cell(saved, tmp_path, file):
    _, rows, content = file
    table = open_table(saved(content))
    write_chunks([(table, {"unit": np.arange(len(table))})], tmp_path / "out.tsv")
    with (tmp_path / "out.tsv").open(encoding="utf-8-sig", newline="") as written:
        assert [row[:-1] for row in csv.reader(written, delimiter="\t")] == rows


@quick
@given(st.text('019,.;\t "\n\r-e#aN%', max_size=60), st.sampled_from([None, "0", "1", "1-2"]))
def test_any_text_gives_a_table_or_a_message(saved, text, header_row):
    path = saved(text)
    try:
        table = open_table(path, TableOptions(header_row=header_row))
        assert table.frame().shape == (len(table), len(table.names))
    except ValueError as error:
        assert str(error).startswith(f"{path}: ")
        assert "--" in str(error) or any(word in str(error) for word in ("empty", "no rows", "quote"))


def test_an_unknown_option_is_told_the_known_ones(saved):
    with pytest.raises(TypeError, match=r"no option 'sep'.*delimiter"):
        read_table(saved("a,b\n1,2\n"), sep=",")
