import numpy as np
import pandas as pd
import pytest

import somkit
from somkit import metrics, plot
from somkit.cli import main
from somkit.plot.canvas import without_pyplot


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(0)
    is_late = np.arange(600) >= 300
    is_high = rng.random(600) < np.where(is_late, 0.8, 0.2)
    values = np.exp(rng.normal(size=(600, 2)) / 3 + 4 * is_high[:, None])
    return pd.DataFrame(values, columns=["a", "$b^$"]).assign(season=np.where(is_late, "late", "early"))


@pytest.fixture(scope="module")
def model(rows):
    return somkit.train(rows, group="season", transform="log", clusters=2, shape=(4, 5))


@pytest.fixture(autouse=True)
def _detached():
    with without_pyplot():
        yield


def test_bars_have_the_shares_and_cells_the_sign_of_the_change(model, rows):
    bars = plot.shares(model, rows, "season").collections[0].get_paths()
    widths = [np.ptp(bar.vertices[:, 0]) for bar in bars]
    np.testing.assert_allclose(widths, metrics.by_group(model, rows, "season").shares.to_numpy().ravel())
    is_high = model.codebook_[:, 0] > 8
    for between, sign in ((), 1), (["late", "early"], -1), (["early"], -1):
        ratios = sign * plot.contrast(model, rows, "season", between).collections[-1].get_array()
        assert ratios[is_high].mean() > 1 > -1 > ratios[~is_high].mean()
    with pytest.raises(ValueError, match="There are 'early', 'late'"):
        plot.contrast(model, rows, "season", ["late", "never"])


def test_a_scatter_plot_has_each_row_at_its_own_value(model, rows):
    ax = plot.scatter(model, rows, ["a", "$b^$"])
    ticks = np.log([float(label.get_text()) for label in ax.get_xticklabels()])
    line = np.polyfit(ax.get_xticks(), ticks, 1)
    drawn = np.exp(np.polyval(line, ax.collections[0].get_offsets()[:, 0]))
    np.testing.assert_allclose(np.sort(drawn), np.sort(rows["a"]), rtol=1e-5)


def test_the_tree_sizes_its_units_by_hits(model, rows):
    discs = plot.tree(model, rows).collections[2]
    areas = [(np.ptp(disc.vertices[:, 0]) / 2 - 0.15) ** 2 for disc in discs.get_paths()]
    assert np.corrcoef(areas, metrics.hits(model, rows).ravel())[0, 1] > 0.999
    np.testing.assert_array_equal(discs.get_offsets(), metrics.spanning_tree(model).positions)


@pytest.mark.parametrize("kind", ["tree", "tree --column season", "scatter", "shares", "contrast"])
def test_the_command_draws_them(model, rows, kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    somkit.save(model, "m.som")
    rows.to_csv("rows.csv", index=False)
    assert main(f"plot m.som rows.csv -o p.png --dpi 30 --kind {kind}".split()) == 0
