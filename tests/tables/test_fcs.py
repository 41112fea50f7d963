import flowio
import numpy as np
import pytest

from somkit import read_table
from somkit.tables import Chunks, TableOptions, choose_features, open_table
from somkit.tables.readers.fcs import channels

EVENTS = np.array([[1.5, -2], [30, 4], [5, 600]], "<f4")
VALUES = {"A": [1.5, 30, 5], "B": [-2, 4, 600]}


def fcs(events=EVENTS, version="3.1", end_error=0, is_last=True, header_offsets=True, **changes):
    """One data set of the channels A and B. The standard's keywords are given without their $."""
    start, end = 600, 600 + events.nbytes - 1
    keywords = {"PAR": 2, "TOT": len(events), "DATATYPE": "F", "BYTEORD": "1,2,3,4", "MODE": "L"}
    keywords |= {"BEGINDATA": start, "ENDDATA": end + end_error, "NEXTDATA": 0 if is_last else end + 1}
    for n, name in enumerate("AB", 1):
        keywords |= {f"P{n}N": name, f"P{n}B": 32, f"P{n}R": 1024, f"P{n}E": "0,0"}
    pairs = (f"${key}/{str(value).replace('/', '//')}/" for key, value in (keywords | changes).items())
    text = f"/{''.join(pairs)}".encode()
    offsets = [58, 57 + len(text), *((start, end + end_error) if header_offsets else ("", "")), 0, 0]
    header = f"FCS{version}    " + "".join(f"{offset:>8}" for offset in offsets)
    return (header.encode() + text).ljust(start) + events.tobytes()


def test_a_file_that_flowio_wrote(tmp_path):
    with (path := tmp_path / "cells.fcs").open("wb") as file:
        flowio.create_fcs(file, [0, 5, 50, 1, 10, -5], ["Time", "FSC-A", "FL1-A"], ["", "", "CD4"])
    frame = read_table(path, arcsinh=5)
    assert frame["Time"].tolist() == [0, 1]
    np.testing.assert_allclose(frame["CD4"], np.arcsinh([10, -1]), rtol=1e-6)
    assert list(choose_features(open_table(path)).frame) == ["CD4"]


def test_amplifiers_gains_masks_and_time_agree_with_flowio(saved):
    events = np.array([[100, 1023], [2048 + 7, 0]], ">u2")
    sizes = {"DATATYPE": "I", "BYTEORD": "4,3,2,1", "P1B": 16, "P2B": 16}
    for changes in {"P1G": 2.5, "P2E": "4,0"}, {"P1N": "Time", "P1G": 8, "TIMESTEP": 0.01, "P2E": "3,0.1"}:
        path = saved(fcs(events, **sizes, **changes))
        np.testing.assert_allclose(read_table(path), flowio.FlowData(path).as_array(), rtol=1e-14)


@pytest.mark.parametrize(
    "changes",
    [
        {"end_error": 1},
        {"header_offsets": False},
        {"BEGINDATA": 0, "ENDDATA": 0},
        {"BEGINDATA": 590},
        {"TOT": ""},
        {"P1S": "", "FIL": "/data//a.fcs", "P2S": " "},
    ],
    ids=str,
)
def test_what_instruments_get_wrong(read, changes):
    assert read(fcs(**changes)) == VALUES


def test_each_channel_may_have_its_own_type(read):
    events = np.array([(685, 1.5), (3, 2.5)], "<u4,<f8")
    content = fcs(events, "3.2", P1DATATYPE="I", P2DATATYPE="D", P2B=64)
    assert read(content) == {"A": [685, 3], "B": [1.5, 2.5]}


@pytest.mark.parametrize(("order", "stated"), [("little", "1,2,3,4"), ("big", "4,3,2,1")])
def test_integers_of_24_bits(read, order, stated):
    events = np.frombuffer((70_000).to_bytes(3, order) + b"\x05", np.uint8).reshape(1, 4)
    content = fcs(events, DATATYPE="I", BYTEORD=stated, P1B=24, P1R=2**18, P2B=8)
    assert read(content) == {"A": [70_000], "B": [5]}


def test_data_sets_with_the_same_channels_are_one_table(read):
    content = fcs(is_last=False) + fcs(EVENTS[:1], is_last=False) + fcs(P2N="C")
    with pytest.warns(UserWarning, match="Read 2 of 3 data sets"):
        assert read(content) == {"A": [1.5, 30, 5, 1.5], "B": [-2, 4, 600, -2], "data set": [1, 1, 1, 2]}
    assert read(content, sheet=3) == {"A": VALUES["A"], "C": VALUES["B"]}


def test_chunks_run_across_data_sets(saved, monkeypatch):
    events = np.arange(1400, dtype="<f4").reshape(-1, 2)
    path = saved(fcs(events[:300], is_last=False) + fcs(events[300:]))
    monkeypatch.setattr("somkit.tables.chunks.LARGE_BYTES", 0)
    monkeypatch.setattr("somkit.tables.splitting.CHUNK_CELLS", 1)
    chunks = list(Chunks(path, TableOptions()))
    assert list(map(len, chunks)) == [256, 256, 188]
    assert np.concatenate([chunk.cells.row_numbers for chunk in chunks]).tolist() == list(range(1, 701))
    np.testing.assert_array_equal(np.vstack([chunk.frame() for chunk in chunks]), open_table(path).frame())


def test_the_keywords_stay_with_the_cells(saved):
    cells = open_table(saved(fcs(P2S="CD4/CD8", CYT="Aurora", SPILLOVER="2,B,A,1,0.2,0.03,1"))).cells
    assert (cells.names, cells.keywords["$CYT"]) == (["A", "CD4/CD8"], "Aurora")
    assert channels(cells.keywords)[1][:3] == ("B", "CD4/CD8", 1024)
    assert cells.panel.applied == "2,B,A,1.0,0.2,0.03,1.0"
    assert open_table(saved(fcs(SPILLOVER="2,A,B"))).cells.panel.applied is None


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (fcs()[:-1], "cut short"),
        (fcs(TOT=2), "offsets do not fit 2 events"),
        (fcs(is_last=False), "next data set"),
        (fcs(MODE="U"), "histograms"),
        (fcs(DATATYPE="A"), "type A"),
        (fcs(BYTEORD="3,4,1,2"), "byte order"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)
