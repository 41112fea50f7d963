"""The page as its reader uses it."""

import numpy as np
import pandas as pd
import pytest
from firefox import in_both_browsers
from sklearn.frozen import FrozenEstimator

from somkit import SOM, SOMClustering, metrics

PLACE = ["unit", "row", "column", "novelty"]


def number(text):
    return float(text.replace("\N{MINUS SIGN}", "-").replace(",", ""))


@in_both_browsers
def test_pointing_marks_the_cell_in_every_plane_and_shows_its_values(som, birds, opened):
    report, hits = opened(som, birds), metrics.hits(som, birds)
    for unit, view in [(10, "#map .view"), (39, "#planes .view")]:
        report.page.mouse.move(*report.at(unit, view))
        row, column = divmod(unit, 8)
        assert f"Cell ({row}, {column}): {hits[row, column]} row" in report.text("#tooltip")
        wing, _, mass, site = report.texts("#planes .value")
        assert number(wing) == pytest.approx(som.codebook_[unit, 0], abs=0.06)
        assert number(mass) == pytest.approx(som.codebook_[unit, 2], abs=0.6)
        assert "coast" in site
        for place in range(4):
            plane = f"#planes figure:nth-child({place + 1}) .view"
            box = report.box(f"{plane} use.cursor", scroll=False)
            centre = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
            assert centre == pytest.approx(report.at(unit, plane), abs=2)


def test_clicking_compares_all_rows_of_the_cells_with_the_rest(som, birds, opened):
    report, units = opened(som, birds, rows=45), som.predict(birds)
    first, second = np.argsort(-metrics.hits(som, birds).ravel())[:2]
    report.click_cell(first)
    report.click_cell(second, holding="Shift")
    inside = np.isin(units, [first, second])
    assert report.text("#selection-title").startswith(f"2 cells: {inside.sum()} rows")
    for name, precision in [("wing", 0.06), ("mass", 0.6)]:
        expected = birds[name][inside].mean(), birds[name][~inside & (units >= 0)].mean()
        assert [*map(number, report.differences()[name])] == pytest.approx(expected, abs=precision)
    assert "from the sample" in report.text("#rows-note")


@in_both_browsers
def test_a_lasso_downloads_its_rows_with_every_digit(som, birds, opened):
    report, units = opened(som, birds, y="species", show="ring"), som.predict(birds)
    corners = [report.spot(x, y) for x, y in [(0.75, 0.4), (3.25, 0.4), (3.25, 3), (0.75, 3)]]
    report.drag(*corners)
    x, y = som.transform(birds).T
    inside = (x > 0.75) & (x < 3.25) & (y > 0.4) & (y < 3)
    table = report.download()
    assert list(table) == ["table_row", "species", *som.feature_names_in_, "ring", *PLACE]
    assert list(table.table_row.astype(int)) == list(np.flatnonzero(inside))
    assert list(table.ring) == list(birds.ring[inside])
    assert list(table.unit.astype(int)) == list(units[inside])
    np.testing.assert_array_equal([float(text or "nan") for text in table.wing], birds.wing[inside])


def test_a_cluster_is_its_rows_even_where_size_limits_divide_a_cell(som, birds, opened):
    pytest.importorskip("ortools")
    model = SOMClustering(4, som=FrozenEstimator(som), max_size=60).fit(birds)
    assert (model.labels_ != model.unit_labels_[som.predict(birds)]).sum() > 1
    report, inside = opened(model, birds), model.labels_ == 1
    report.click("#legend button:nth-child(2)")
    assert report.text("#selection-title").endswith(f": {inside.sum()} rows (25%)")
    assert number(report.differences()["mass"][0]) == pytest.approx(birds.mass[inside].mean(), abs=0.6)
    assert report.selected() == list(np.flatnonzero(inside))


def test_search_finds_a_row_by_name_number_or_value(som, birds, opened):
    report = opened(som, birds, show="ring")
    cell = "In cell ({}, {}).".format(*divmod(som.predict(birds)[17], 8))
    for query in ("RING-017", "g-017", "17", str(birds.noise.iloc[17])):
        report.search(query)
        assert report.text("#selection-note").startswith(cell)
        assert report.texts("#row-table td:first-child") == ["17"]
    assert number(report.differences()["mass"][0]) == birds.mass.iloc[17]
    unit = som.predict(birds)[0]
    report.page.mouse.move(*report.at(unit))
    assert "ring-000" in report.text("#tooltip")
    report.search("coast")
    assert report.text("#selection-title").endswith(f": {(birds.site == 'coast').sum()} rows")
    report.search("3")
    assert "no place on the map" in report.text("#selection-note")
    report.search("albatross")
    assert "Nothing matches" in report.text("#selection-note")


def test_rows_found_in_a_sample_are_compared_within_it(som, birds, opened):
    report = opened(som, birds, rows=60)
    report.search("coast")
    assert "other rows of the sample" in report.text("#selection-note")
    assert report.differences()["site = coast"] == ("100%", "0%")


def test_planes_and_rows_can_be_ordered_and_a_plane_enlarged(som, birds, opened):
    report = opened(som, birds)
    assert report.texts("#planes button") == ["wing", "noise", "mass", "site"]
    report.choose("#order", "Similar ones together")
    order = report.texts("#planes button")
    assert abs(order.index("wing") - order.index("mass")) == 1
    report.click("#planes button", "mass")
    assert report.text("#map-title") == "The map: mass"
    report.click("#row-table th button", "mass")
    report.click("#row-table th button", "mass")
    assert report.texts("#row-table td:first-child")[0] == str(birds.mass.argmax())


@in_both_browsers
def test_the_keyboard_moves_selects_and_clears(som, birds, opened):
    report, hits = opened(som, birds), metrics.hits(som, birds)
    report.each("#tabs button:last-child", "node.focus()")
    report.press("Tab", "ArrowUp", "ArrowLeft", "Enter")
    assert report.text("#readout").startswith(f"Cell (1, 3): {hits[1, 3]} row")
    assert report.text("#selection-title").startswith("Cell (1, 3)")
    report.page.keyboard.down("Shift")
    report.press("ArrowLeft")
    report.page.keyboard.up("Shift")
    assert report.text("#selection-title").startswith(f"2 cells: {hits[1, 2:4].sum()} row")
    report.press("Escape")
    assert report.text("#selection-title") == "What sets rows apart"


@in_both_browsers
def test_users_text_stays_text(opened):
    odd = ["</script><script>alert(1)</script>", "<img src=x onerror=alert(1)>", "$x$", "=1+1", "{{ 7*7 }}"]
    odd += ["@SUM(A1)", "-2+3", 'a,"b"\nc', "__proto__", "<!--", "naïve 日本"]
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(44, 11)), columns=odd).assign(row=odd * 4)
    report = opened(SOM((3, 3), random_state=0).fit(X), X, y=X.row.rename("<b>"), title=odd[0])
    assert report.text("head title") == report.text("h1") == odd[0]
    assert report.texts("#planes button") == ["<b>", *odd, "row"]
    assert sorted(report.texts("#legend bdi")) == sorted(odd)
    report.click_cell(4)
    assert report.texts("img, b") == []
    report.click("#clear")
    table, inert = report.download(), [f"'{text}" if text[0] in "=@-" else text for text in odd]
    assert list(table)[2:] == [*inert, "row", "unit", "som_row", "column", "novelty"]
    assert list(table.row) == inert * 4
    assert list(map(float, table["$x$"])) == list(X["$x$"])


def test_a_report_without_rows_selects_whole_pools(som, birds, opened):
    report, units = opened(som, birds, y="species", rows=False), som.predict(birds)
    assert report.texts("#search, #rows") == []
    hits = metrics.hits(som, birds).ravel()
    report.click_cell(np.where(hits > 0, hits, 99).argmin())
    assert int(report.text("#selection-title").split(": ")[1].split()[0]) >= 5
    assert "mass" in report.differences()
    counts = report.texts("#legend small")
    assert list(map(int, counts)) == list(birds.species[units >= 0].value_counts().sort_index())


def test_a_figure_that_is_withheld_says_so(som, birds, opened):
    units = som.predict(birds)
    bonus = np.where(np.arange(240) % 4, np.nan, birds.noise * 100)
    report = opened(som, birds, show={"bonus": bonus, "prize": np.eye(240)[7] * 900}, rows=False)
    report.click_cell(units[7])
    assert report.differences()["prize"] == ("withheld", "withheld")
    assert report.texts("#planes .value")[-1] == "withheld"
    average, _, _, _, *prize = report.texts("#column-table td")[-7:]
    assert number(average) == pytest.approx(np.nanmean(bonus), abs=0.6)
    assert prize == ["withheld"] * 3


@pytest.mark.parametrize(
    ("shape", "options"),
    [((1, 1), {}), ((1, 90), {}), ((5, 2), {"topology": "rectangular"}), ((60, 90), {"wrap": True})],
)
def test_each_row_is_found_in_its_cell_on_any_grid(opened, shape, options):
    X = np.column_stack([np.random.default_rng(0).normal(size=(30, 2)), np.ones(30)])
    som = SOM(shape, n_epochs=3, random_state=0, **options).fit(X)
    report, units = opened(som, X, y=np.arange(30) % 2), som.predict(X)
    report.click_cell(units[0])
    assert report.text("#selection-title").startswith("Cell ({}, {})".format(*divmod(units[0], shape[1])))
    assert report.texts("#row-table td:first-child") == list(map(str, np.flatnonzero(units == units[0])))[:12]
    assert "NaN" not in report.text("main")


def test_a_long_number_keeps_its_whole_digits_in_the_table(som, birds, opened):
    report = opened(som, birds, show={"turnover": np.full(len(birds), 4915883467767.25)})
    assert "4915883467767.25" in report.texts("td")


@in_both_browsers
def test_the_click_after_a_shift_click_is_not_lost(som, birds, opened):
    report = opened(som, birds)
    report.click_cell(0)
    before = report.box("#selection", scroll=False)["y"]
    report.click_cell(1, holding="Shift")
    assert report.box("#selection", scroll=False)["y"] == before
    assert report.each(".hints p", "getComputedStyle(node).visibility").count("visible") == 1
    report.click("#clear")
    assert report.text("#selection-title") == "What sets rows apart"


def test_a_class_keeps_to_its_rows_when_a_cell_is_taken_out_and_legend_entries_add_up(som, birds, opened):
    sex, units = np.array(["f", "m", "juvenile"])[np.arange(240) % 3], som.predict(birds)
    report = opened(som, birds, y=sex)
    report.click("#legend button", "juvenile")
    report.click("#legend button", "f")
    chosen = (sex != "m") & (units >= 0)
    assert report.text("#selection-title").startswith(f"label = juvenile or f: {chosen.sum()} rows")
    report.click_cell(units[0], holding="Shift")
    assert report.selected() == list(np.flatnonzero(chosen & (units != units[0])))


@in_both_browsers
def test_names_are_whole_keys_have_every_colour_and_years_no_decimals(opened):
    names = [
        f"Population on 31 December of the year, by age, in percent: {ages}" for ages in ("18-24", "25-34")
    ]
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(90, 2)), columns=names).assign(year=rng.integers(2007, 2010, 90))
    towns = ["München", "Flensburg \N{EN DASH} Schleswig", "Gießen", *"abcdef"]
    report = opened(SOM((3, 3), random_state=0).fit(X), X, show={"town": towns * 10})
    assert report.texts("#planes button")[:2] == names
    assert sorted(report.texts("#planes .key bdi")) == sorted(towns)
    for query in ("Muenchen", "munchen", "flensburg-schleswig", "giessen"):
        report.search(query)
        assert report.text("#selection-title").endswith(": 10 rows")
    report.click("#row-table td button")
    assert report.differences()["year"][0] == str(X.year[2])
    assert 0 <= round(report.box("#map", scroll=False)["y"]) < 500
    assert not any(
        report.each("button.wrapped, th button, #column-table td", "node.scrollWidth > node.clientWidth + 1")
    )


def test_small_maps_and_tables_are_drawn_as_the_reader_comes_to_them(chromium, visit, written):
    X = np.random.default_rng(0).normal(size=(40, 70))
    som = SOM((3, 3), random_state=0).fit(X)
    report = visit(chromium, written(som, X).path, som, whole=False)
    assert len(report.texts("#planes figure")) < 70
    while len(report.texts("#planes figure")) < 70:
        report.box("#planes figure:last-child")
        report.settle()
    report.box("#planes figure:last-child")
    report.until("#planes figure:last-child .scale")
    report.until("#row-table td")
    report.until("#column-table", "x69")


def test_escape_in_the_search_for_a_column_keeps_the_selection(opened):
    X = np.random.default_rng(0).normal(size=(40, 21))
    report = opened(SOM((3, 3), random_state=0).fit(X), X)
    report.click_cell(0)
    report.type("#plane-filter", "x20")
    assert report.texts("#planes figure:not([hidden]) button") == ["x20"]
    report.press("Escape")
    assert report.text("#selection-title").startswith("Cell (0, 0)")
