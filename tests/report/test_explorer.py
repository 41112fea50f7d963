"""Working in the page: similar rows, edits to the clusters, comparisons, other views and pictures."""

import copy
import json
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from firefox import in_both_browsers
from PIL import Image
from python_calamine import CalamineWorkbook
from scipy.spatial.distance import cdist

from somkit import SOM, SOMClustering, metrics, write_report

SVG = "{http://www.w3.org/2000/svg}"


def number(text):
    return float(text.replace("\N{MINUS SIGN}", "-").replace(",", ""))


@pytest.fixture(scope="module")
def wells():
    rng = np.random.default_rng(0)
    depth = rng.uniform(10, 200, 300).round(1)
    return pd.DataFrame(
        {
            "depth": depth,
            "arsenic": rng.lognormal(5 - depth / 50, 1).round(2),
            "iron": rng.lognormal(0, 0.5, 300).round(2),
            "pump": rng.choice(["hand", "motor"], 300),
            "name": [f"well {k}" for k in range(300)],
            "team": rng.choice(["red", "blue", "green"], 300),
            "latitude": rng.uniform(21, 26, 300).round(3),
            "longitude": rng.uniform(88, 92, 300).round(3),
            "day": pd.date_range("1998-03-01", periods=300),
        }
    )


@pytest.fixture(scope="module")
def model(wells):
    som = SOM((6, 7), transforms={"iron": "log"}, random_state=0)
    return SOMClustering(4, som=som).fit(wells.iloc[:, :4])


@pytest.fixture(scope="module")
def page(model, wells, tmp_path_factory):
    write_report(model, wells, path := tmp_path_factory.mktemp("wells") / "report.html", show=list(wells)[4:])
    return path


@pytest.fixture
def report(tab, visit, page, model):
    return visit(tab, page, model)


def test_the_rows_most_like_one_are_the_nearest_by_the_maps_distance(report, model, wells):
    som = model.som_
    points = som.rows(wells).block(0, 300).rows * som.space_.scale
    distances = cdist(points[[17]], points)[0]
    nearest = np.argsort(distances)[1:9]
    report.search("well 17")
    assert report.texts("#similar td button") == list(wells.name[nearest])
    assert [*map(number, report.texts("#similar td.number"))] == pytest.approx(distances[nearest], abs=0.006)
    widest = np.abs(points[nearest[0]] - points[17]).argmax()
    name = wells.columns[widest]
    assert (
        report.texts("#similar .differs span")[0]
        == f"{name}: {wells[name][nearest[0]]:g} ({wells[name][17]:g})"
    )
    assert "well 17" in report.texts("#map .label")
    report.click("#clear")
    report.click("#names")
    assert len(set(report.texts("#map .label")) & set(wells.name)) > 30


@pytest.mark.parametrize("count", [None, 6])
def test_saved_edits_give_the_model_the_clusters_that_the_page_showed(report, model, wells, count):
    assert list(report.download().cluster_name) == [model.cluster_names_[label] for label in model.labels_]
    report.click("#panel-tabs button", "Clusters")
    if count:
        stability = model.compare_counts(wells, [count]).table.stability[count]
        assert float(report.texts("#counts small")[count - 2]) == pytest.approx(stability, abs=0.006)
        report.click(f"#counts button[value='{count}']")
        report.until(f"#cluster-list li:nth-child({count})")
    report.type("#cluster-list li:nth-child(4) input", "Deep")
    report.press("Enter")
    report.until("#legend", "Deep")
    report.choose("#cluster-list li:nth-child(2) select", "Deep")
    report.drag(*(report.spot(x, y) for x, y in [(0.75, 0.4), (3.25, 0.4), (3.25, 3), (0.75, 3)]))
    report.click("#draw-segment")
    report.until("#legend", "Segment 1")
    edited = copy.deepcopy(model).edit(json.loads(report.saved("#save-edits").read_text()), wells)
    theirs, shown = np.array(edited.cluster_names_)[edited.predict(wells)], report.download().cluster_name
    assert len(set(zip(theirs, shown, strict=True))) == len(set(shown)) == edited.n_clusters_ == (count or 4)
    for name in ("Deep", "Segment 1"):
        assert list(theirs == name) == list(shown == name)
    profile = report.download("#download-profile").set_index("column")
    for name, rows in wells.groupby(shown):
        expected = len(rows), rows.arsenic.mean(), (rows.pump == "hand").mean()
        assert list(map(float, profile[name][["rows", "arsenic", "pump = hand"]])) == pytest.approx(
            expected, 1e-4
        )


@in_both_browsers
def test_two_groups_are_compared_and_a_range_selects_its_rows(report, wells):
    report.click("#panel-tabs button", "Groups")
    report.click(".chart .group", "red")
    report.click("#pin")
    report.click(".chart .group", "blue")
    blue, red = (wells.arsenic[wells.team == team] for team in ("blue", "red"))
    report.click("#more-differences")
    assert [*map(number, report.differences()["arsenic"])] == pytest.approx(
        [blue.mean(), red.mean()], abs=0.6
    )
    report.click(".difference [aria-label='The distribution of arsenic']")
    figures = np.reshape([*map(number, report.texts("#quantiles td.number"))], (-1, 2))
    assert list(figures[0]) == [len(blue), len(red)]
    assert figures[4] == pytest.approx([blue.median(), red.median()], abs=0.6)
    report.type("#range-low", "10")
    report.type("#range-high", "50.5")
    report.press("Enter")
    assert report.selected() == list(np.flatnonzero(wells.arsenic.between(10, 50.5)))
    report.type("#range-high", "")
    report.press("Backspace", "Enter")
    assert report.text("#selection-title").startswith(f"arsenic from 10: {(wells.arsenic >= 10).sum()} rows")


@in_both_browsers
def test_time_sites_and_the_tree_select_what_is_drawn_around(report, model, wells):
    report.click("#panel-tabs button", "Over time")
    report.drag(*(report.within("#time-panel .ranging", across) for across in (0.5, 0.7, 0.999)))
    late = report.selected()
    assert late == list(range(late[0], 300))
    assert 120 < late[0] < 150
    assert {"first", "last"} <= set(report.texts("#map .label"))
    report.click("#panel-tabs button", "Sites")
    corners = [(0.01, 0.01), (0.99, 0.01), (0.99, 0.5), (0.01, 0.5)]
    report.drag(*(report.within("#sites-panel .drawing", *corner) for corner in corners))
    north = report.selected()
    assert 100 < len(north) < 200
    assert wells.latitude[north].min() > wells.latitude.drop(north).max()
    report.click("#panel-tabs button", "Tree")
    report.drag(*(report.within("#tree-panel .drawing", *corner) for corner in corners))
    heights, units = metrics.spanning_tree(model).positions[:, 1], model.som_.predict(wells)
    upper = np.isin(np.arange(300), report.selected())
    assert heights[units[upper]].max() < heights[units[~upper]].min()


def test_an_episode_is_named_with_its_cause_and_selects_its_rows(opened):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 3)), columns=["flow", "heat", "speed"])
    som = SOM((4, 4), window=3, random_state=0).fit(X[:400])
    X.loc[500:559, "heat"] += 7
    (episode,) = metrics.drift(som, X, X[:400]).episodes
    report = opened(som, X)
    report.click("#panel-tabs button", "Over time")
    assert report.text("#episodes button").endswith("% unusual, most of all in heat")
    report.click("#episodes button")
    assert report.selected() == list(range(episode.first, episode.last + 1))


def test_similar_rows_are_listed_for_dissimilarities(opened):
    points = np.random.default_rng(0).uniform(size=(20, 2))
    X = pd.DataFrame(cdist(points, points, "cityblock"), columns=[f"town {k}" for k in range(20)])
    report = opened(SOM((3, 3), metric="precomputed", random_state=0).fit(X), X)
    report.search("town 7")
    assert report.texts("#similar td button") == list(X.iloc[7].nsmallest(9).index[1:])


def test_without_rows_the_panels_show_only_published_sums(chromium, visit, written, model, wells):
    team = np.where(model.labels_ == 0, "red", wells.team)
    team[np.flatnonzero(model.labels_ == 0)[0]] = "blue"
    shown = {"team": team, **wells[["name", "latitude", "longitude", "day"]]}
    report = visit(chromium, written(model, wells, show=shown, rows=False).path, model)
    assert report.texts("#panel-tabs button") == ["Small maps", "Clusters", "Range", "Groups"]
    report.click("#panel-tabs button", "Groups")
    counts = report.texts("#groups-panel rect title")
    assert not [text for text in counts if ": 1 row " in text or ": 2 rows " in text]
    assert [text for text in counts if "withheld" in text]
    assert [text for text in counts if text.startswith("Cluster ")]


@in_both_browsers
def test_a_zoomed_map_is_moved_clicked_and_saved_as_it_is_shown(report, model):
    report.click("#planes button", "arsenic")
    low, middle, high = (number(text.lstrip("≤≥ ")) for text in report.texts("#legend span:not(.ramp)"))
    assert middle < low + (high - low) / 3  # the colours follow the column's compression
    report.click("#zoom-in")
    report.click("#tools button", "Move")
    report.drag(*(report.within("#map .view", share, share) for share in (0.1, 0.5, 0.9)))
    report.click("#tools button", "Select")
    report.drag(report.within("#map .view", 0.1, 0.1))
    assert report.text("#selection-title").startswith("Cell (0, 0)")
    picture = ElementTree.parse(report.saved("#save-map button", "SVG"))
    assert "arsenic" in [text.text for text in picture.iter(f"{SVG}text")]
    with Image.open(report.saved("#save-map button", "PNG")) as image:
        assert image.width == 3 * int(picture.getroot().get("width"))
        assert len(image.getcolors(1 << 20)) > 20


def test_libreoffice_opens_the_download_with_text_as_text(chromium, visit, written, tmp_path):
    if not shutil.which("soffice"):
        pytest.skip("This test needs LibreOffice (Debian: apt-get install libreoffice-calc-nogui).")
    texts = ["=1+1", "+2+3", "-2+3", "@SUM(A1)", 'a;"b",c', "two\nlines", "München 日本", " =1+1"]
    X = pd.DataFrame({"=A1": np.arange(8) / 7 - 0.5, "size": np.arange(8) * 1e-9})
    som = SOM((2, 2), random_state=0).fit(X)
    saved = visit(chromium, written(som, X, show={"name": texts}).path, som).saved("#download")
    profile = f"-env:UserInstallation={(tmp_path / 'office').as_uri()}"
    command = [
        "soffice",
        profile,
        "--infilter=CSV:44,34,76",
        "--convert-to",
        "xlsx",
        "--outdir",
        tmp_path,
        saved,
    ]
    subprocess.run(command, check=True, capture_output=True, timeout=100)
    workbook = CalamineWorkbook.from_path(tmp_path / "rows.xlsx")
    header, *rows = workbook.get_sheet_by_index(0, load_merged_cells=False).to_python()
    sheet = pd.DataFrame(rows, columns=header)
    assert [text.removeprefix("'") for text in sheet["name"]] == texts
    np.testing.assert_allclose(sheet[["'=A1", "size"]], X, rtol=1e-14)
