"""What stands above and below a table, and that the option which a message advises does work."""

import re

import numpy as np
import pytest

from somkit.tables.readers.text import count_rows

VALUES = np.random.default_rng(0).normal(20, 5, size=(150, 3)).round(1)


def lines(rows, labels=None):
    labels = labels or [f"p{n}" for n in range(len(rows))]
    return "".join(f"{label},{','.join(map(str, row))}\n" for label, row in zip(labels, rows, strict=True))


def table(n_rows, scratch=False):
    """With `scratch`, as a spreadsheet pads a table that has wider rows below it."""
    return ("plot,a,b,c\n" + lines(VALUES[:n_rows])).replace("\n", ",,,,,\n" if scratch else "\n")


def following_the_advice(read, content, **options):
    """Pass the first option that the message names, as it stands."""
    with pytest.raises(ValueError) as raised:
        read(content, **options)
    name, value = re.search(r"[Pp]ass --([\w-]+) (\S+?)\.?( |$)", str(raised.value)).group(1, 2)
    return read(content, **options | {name.replace("-", "_"): value})


TOP = VALUES[:30]
STATISTICS = [TOP.mean(0).round(2), TOP.std(0, ddof=1).round(3), TOP.min(0), TOP.max(0)]
SCRATCH = "\n" + lines(np.random.default_rng(1).random((40, 8)).round(3))
BELOW = {
    "statistics after an empty row": table(30) + "\n" + lines(STATISTICS, ["x", "s", "low", "high"]),
    "labelled statistics": table(30) + lines(STATISTICS, ["Mean", "St. dev.", "Min", "Max"]),
    "a median alone": table(30) + "\n" + lines([np.median(TOP, axis=0)], ["middle"]),
    "statistics in two blocks": table(30) + "\n" + lines(STATISTICS[:2]) + "\n" + lines(STATISTICS[2:]),
    "rows without names": table(30) + "\n,1,,2\n,3,4,\n",
    "wider scratch work": table(30, scratch=True) + SCRATCH,
    "wider scratch work, not padded": table(30) + SCRATCH,
    "two rows too long": table(30) + "x,1,2,3,4\n\ny,1,2,3,4\n",
}


@pytest.mark.parametrize("content", BELOW.values(), ids=BELOW)
def test_what_is_below_a_table_is_not_data(read, content):
    assert following_the_advice(read, content) == read(table(30))


def test_scratch_work_below_a_long_table(read):
    assert following_the_advice(read, table(150, scratch=True) + SCRATCH) == read(table(150))


def test_the_lower_table_can_be_read(read):
    assert read(table(150) + "\nu;v\n1;2\n3;5\n", skip_rows="1-151") == {"u": [1, 3], "v": [2, 5]}


def test_advice_repeats_the_rows_that_were_skipped_already(read):
    content = BELOW["labelled statistics"].replace("\n", "\n,m,m,m\n", 1)
    assert following_the_advice(read, content, skip_rows=2) == read(table(30))


def test_statistics_can_be_kept(read):
    assert len(read(BELOW["labelled statistics"], keep_rows="32-")["a"]) == 34


def test_data_after_an_empty_row_or_under_a_name_like_max_is_data(read):
    assert len(read(table(30) + "\n" + lines(VALUES[30:33]))["a"]) == 33
    assert len(read(table(30) + lines(VALUES[30:31], ["Max"]))["a"]) == 31
    flags = np.random.default_rng(0).integers(2, size=(40, 3))
    assert len(read("plot,a,b,c\n" + lines(flags) + "\n" + lines([[0, 0, 0], [1, 1, 1]]))["a"]) == 42


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_wide_text_without_a_byte_order_mark(read, encoding):
    assert following_the_advice(read, table(30).encode(encoding)) == read(table(30))


@pytest.mark.parametrize("doubled", [[0], [3, 7], [140], range(0, 151, 2), range(1, 151)], ids=str)
def test_doubled_tabs(read, doubled):
    rows = table(150).replace(",", "\t").splitlines(keepends=True)
    content = "".join(
        row.replace("\t", "\t\t", n % 3 + 1) if n in doubled else row for n, row in enumerate(rows)
    )
    assert read(content) == read(table(150))


def test_an_empty_cell_between_tabs_stays_missing(read):
    assert read("1\t\t3\n4\t5\t\n\t8\t9\n")["column 2"] == [None, 5, 8]


@pytest.mark.parametrize("n_rows", [3, 3000])
def test_a_line_break_in_a_cell_starts_no_row(opened, n_rows):
    content = '"first\nname",x\n"a\r\nb",1\n' + "c,2\n" * (n_rows - 1)
    assert opened(content).cells.row_numbers.tolist() == list(range(2, n_rows + 2))
    assert opened(content.replace("\r\n", "")).cells.row_numbers.tolist() == list(range(2, n_rows + 2))
    assert (
        count_rows(content.encode(), ",")
        == count_rows(content.replace("c", '5"').encode(), ",")
        == n_rows + 1
    )
