import pytest

from somkit import SOM, read_table
from somkit.tables import choose_features, open_table

DAT = "# made by hand\n2\n#n left right\n1.234 x A B weight=2\n\n3 4 #\n# 9 9\n5 6\n"
LRN = (
    "# note\r\n% 2\r\n% 3\r\n% 9\t1\t0\t3\t\r\n% Key\tleaf size\tskip\tkind\t\r\n"
    "1\t1.5E-001\t7\t1\r\n2\tNaN\t8\t2\r\n"
)


def test_som_pak_data(read, saved):
    assert read(DAT, "a.dat") == {
        "left": [1.234, 3, 5],
        "right": [None, 4, 6],
        "label": ["A B", "#", None],
        "weight": [2, None, None],
    }
    assert list(choose_features(open_table(saved(DAT, "a.DAT"))).frame) == ["left", "right"]


def test_other_dat_files_are_plain_text(read):
    assert read("x y\n1 2\n", "a.dat") == {"x": [1], "y": [2]}
    assert read("3\n5\n4\n", "a.dat") == {"column 1": [3, 5, 4]}


def test_esom_data(read, saved):
    assert read(LRN, "a.lrn") == {"Key": [1, 2], "leaf size": [0.15, None], "skip": [7, 8], "kind": [1, 2]}
    assert list(open_table(saved(LRN, "a.lrn")).cells.not_features) == ["Key", "skip", "kind"]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("3\n1 2 3\n1 2\n", "a.dat", "Row 3 has 2 values, but the header says 3"),
        (LRN.replace("% 2", "% 3"), "a.lrn", "says 3 rows, but the file has 2"),
        (LRN.replace("\t8", ""), "a.lrn", "Row 7 has 3 values"),
        ("1 2\n", "a.lrn", "starts with % lines"),
    ],
)
def test_damaged_files(read, content, name, message):
    with pytest.raises(ValueError, match=message):
        read(content, name)


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("# Größe\r\n2\r\n#n a b\r\n1 x\r\n 3\t4 \r\n\r\n", "a.dat"),
        ("2 hexa 1 2 bubble\n1 2 x\nx 4 é\n", "a.dat"),
        ("2\n1 2 A\n3 4\n\n5 6 B C\n", "a.dat"),
        ("2\n1 2 weight=2\n3 4 weight=1\n", "a.dat"),
        (LRN, "a.lrn"),
        (LRN.replace("\t8", "\t"), "a.lrn"),
    ],
)
def test_regular_files_read_as_they_do_line_by_line(saved, content, name):
    # A comment among the rows rules out reading them at once.
    tables = [open_table(saved(content + end, name)) for end in ("", "# end\n")]
    assert tables[0].frame().equals(tables[1].frame())
    assert tables[0].cells.not_features.items() <= tables[1].cells.not_features.items()
    assert list(tables[0].cells.row_numbers) == list(tables[1].cells.row_numbers)


def test_weights_are_said_not_to_apply(saved):
    assert "--sample-weight" in choose_features(open_table(saved(DAT, "a.dat"))).left_out["weight"]


def test_weights_can_be_passed_on(saved):
    rows = read_table(saved("2\n0 0 weight=3\n4 8\n", "a.dat"))
    weights = rows.pop("weight").fillna(1)
    assert SOM((1, 1)).fit(rows, sample_weight=weights).codebook_[0] == pytest.approx([1, 2])


@pytest.mark.parametrize("content", [DAT, DAT.replace("\n2\n", "\n"), "2 hexa 1 2 bubble\n1 2\n3 4\n"])
def test_som_pak_is_known_by_its_first_lines(read, content):
    assert read(content, "a.data") == read(content, "a.dat")
    assert list(read(content, "a.txt"))[:2] in (["left", "right"], ["column 1", "column 2"])


def test_esom_is_known_by_its_first_lines(read):
    assert read(LRN, "a.txt") == read(LRN, "a.lrn")


def test_a_count_above_a_table_is_no_header_of_som_pak(read):
    assert read("1\n5\n4\n") == {"column 1": [1, 5, 4]}
    assert len(read("2\n1 2 3 4\n5 6 7 9\n", skip_rows=1)) == 4
