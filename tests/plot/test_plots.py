"""What is drawn where, read back from the pixels and the artists."""

import xml.etree.ElementTree as ET

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from sklearn.frozen import FrozenEstimator

from somkit import SOM, Grid, SOMClassifier, SOMClustering, SOMRegressor, metrics, plot
from somkit.plot import lettering
from somkit.plot.colors import VALUES, class_colors

WHITE = [1, 1, 1]


@pytest.fixture(autouse=True)
def _no_windows():
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


@pytest.fixture
def ax():
    return Figure((4, 3)).add_subplot()


def colors_at(ax, points):
    canvas = FigureCanvasAgg(ax.figure)
    canvas.draw()
    x, y = ax.transData.transform(points).astype(int).T
    return np.asarray(canvas.buffer_rgba())[::-1][y, x, :3] / 255


def texts(ax):
    return {text.get_position(): text.get_text() for text in ax.texts}


def counting(shape, **parameters):
    """A map whose one weight is the unit's number."""
    return SOM.from_codebook(np.arange(shape[0] * shape[1])[:, None], shape, **parameters)


@pytest.mark.parametrize("shape", [(2, 5), (5, 2), (3, 3), (1, 1), (1, 9), (45, 50)])
@pytest.mark.parametrize("topology", ["hexagonal", "rectangular"])
def test_each_colour_lands_on_its_own_cell(shape, topology):
    grid = Grid(shape, topology)
    colors = np.random.default_rng(0).random((*shape, 3))
    ax = plot.cells(grid, colors)
    np.testing.assert_allclose(colors_at(ax, grid.positions), colors.reshape(-1, 3), atol=0.01)
    assert ax.yaxis_inverted()


def test_cells_are_regular_hexagons(ax):
    grid = Grid((1, 1))
    plot.cells(grid, [[0.0, 0, 0]], ax=ax)
    between = (grid.outline + np.roll(grid.outline, 1, axis=0)) / 2
    assert not colors_at(ax, np.vstack([grid.outline, between]) * 0.9).any()
    assert colors_at(ax, between * 1.05).all()
    (left, top), (right, bottom) = ax.transData.transform([(0, 0), (1, 1)])
    assert right - left == pytest.approx(top - bottom)


def test_a_hit_is_on_its_cell_and_the_others_are_hollow(ax):
    som = counting((2, 3))
    plot.hits(som, [[2]] * 7, ax=ax)
    painted = (colors_at(ax, som.grid_.positions + 0.25) != WHITE).any(axis=1)
    assert np.flatnonzero(painted).tolist() == [2]
    assert texts(ax) == {(2, 0): "7"}


X = np.random.default_rng(0).normal(size=(40, 4))
LABELS = np.where(X[:, 0] > 0, "high", "low")
KINDS = {
    "u_matrix": plot.u_matrix,
    "expanded": lambda som, ax: plot.u_matrix(som, expanded=True, ax=ax),
    "plane": lambda som, ax: plot.plane(som, 1, ax=ax),
    **{name: getattr(plot, name) for name in ("planes", "lines", "bars", "tiles", "history")},
    **{
        name: lambda som, ax, name=name: getattr(plot, name)(som, X, ax=ax)
        for name in ("hits", "p_matrix", "u_star_matrix", "net", "trajectory")
    },
    "labels": lambda som, ax: plot.labels(som, X, LABELS, ax=ax),
    "pies": lambda som, ax: plot.pies(som, X, LABELS, ax=ax),
    "variable": lambda som, ax: plot.variable(som, X, X[:, 0], ax=ax),
    "clusters": lambda som, ax: plot.clusters(som, np.arange(som.grid_.n_units) // 4, ax=ax),
    "drift": lambda som, ax: plot.drift(som, X[:20], X, ax=ax),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "parameters",
    [
        {"shape": (2, 5), "wrap": True},
        {"shape": (5, 2), "topology": "rectangular", "metric": "cosine"},
        {"shape": (1, 1)},
    ],
    ids=str,
)
def test_every_plot_draws_on_the_axes_given(kind, parameters, ax):
    assert KINDS[kind](SOM(**parameters).fit(X), ax=ax) is ax
    assert ax.has_data()
    ax.figure.draw_without_rendering()


def test_a_plane_is_in_original_units(ax):
    frame = pd.DataFrame({"mass": 4000 + 500 * X[:, 0], "sex": LABELS})
    som = SOM((3, 4)).fit(frame)
    np.testing.assert_array_equal(
        plot.plane(som, "MASS", ax=ax).collections[-1].get_array(), som.codebook_[:, 0]
    )
    shown = list(texts(plot.planes(som, ["mass", "sex"])).values())
    masses, ends = som.codebook_[:, 0], [float(end.replace(",", "")) for end in shown[1:3]]
    assert ends == pytest.approx([masses.min(), masses.max()], abs=0.02 * np.ptp(masses))
    assert shown[3::3] == ["sex=high", "sex=low"]


def test_the_colours_of_a_transformed_column_follow_its_transform(ax):
    som = SOM((5, 8), transforms="log").fit(np.exp(3 * X[:, :1]))
    painted, logs = plot.plane(som, 0, ax=ax).collections[-1], np.log(som.codebook_[:, 0])
    np.testing.assert_allclose(
        painted.norm(painted.get_array()), (logs - logs.min()) / np.ptp(logs), atol=1e-9
    )
    linear = plot.plane(som, 0, log=False, limits=(0, 10), cmap="cividis", ax=ax).collections[-1]
    assert (linear.norm(2.5), linear.cmap.name) == (0.25, "cividis")


@pytest.mark.parametrize("low", [0, 1])
def test_a_log_scale_takes_any_column(ax, low):
    som = SOM.from_codebook([[low], [10], [100], [1000]], (2, 2))
    assert 0.4 < plot.plane(som, 0, log=True, ax=ax).collections[-1].norm(100) < 0.7


def test_a_far_cell_does_not_wash_out_the_others(ax):
    som = SOM.from_codebook(np.r_[:99, 1e6][:, None], (10, 10))
    assert plot.plane(som, 0, ax=ax).collections[-1].norm.vmax < 100
    assert list(texts(plot.planes(som)).values())[2].startswith("\N{GREATER-THAN OR EQUAL TO}9")


def test_long_names_of_planes_do_not_collide():
    names = [f"WWW_MMM_WWW_MMM_WWW_MMM_{n}"[-length:] for n, length in enumerate([12, 20, 25, 25] * 3)]
    ax = plot.planes(SOM.from_codebook(np.eye(12), (3, 4), feature_names=names))
    ax.figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in ax.texts]
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_a_long_list_of_categories_shows_its_commonest():
    frame = pd.DataFrame({"shop": list("a" * 12 + "b" * 10 + "c" * 8 + "defghijklm")})
    som = SOM((3, 4)).fit(frame)
    assert list(texts(plot.planes(som)).values())[::3] == ["shop=a", "shop=b", "shop=c"]
    assert len(plot.planes(som, ["shop"]).texts) == 3 * 13


@pytest.mark.parametrize("shape", [(4, 6), (50, 70)])
def test_planes_keep_the_map_upright(shape):
    grid = Grid(shape)
    ax = plot.planes(SOM.from_codebook(grid.positions[:, 1:], shape))
    x, top = next(iter(texts(ax)))
    column = colors_at(ax, [(x, top + step) for step in np.linspace(0.05, 0.5, 5) * shape[1]])
    assert column[0] == pytest.approx(VALUES(0.0)[:3], abs=0.2)
    assert column[-1, 1] > column[0, 1] + 0.4


def test_similar_planes_are_side_by_side():
    a, b = np.random.default_rng(0).normal(size=(2, 12))
    som = SOM.from_codebook(np.column_stack([a, b, -a, b]), (3, 4), feature_names=list("pqrs"))
    names = list(texts(plot.planes(som, order="similarity")).values())[::3]
    assert {*names[:2]} in ({"p", "r"}, {"q", "s"})


def test_the_expanded_u_matrix_shows_each_distance_between_its_two_units(ax):
    plot.u_matrix(SOM.from_codebook([[0], [1], [10]], (1, 3)), expanded=True, ax=ax)
    painted = ax.collections[0]
    assert dict(zip(painted.get_offsets()[:, 0].round(6), painted.get_array(), strict=True)) == {
        0: 1, 0.5: 1, 1: 5, 1.5: 9, 2: 9,
    }  # fmt: skip


def test_labels_show_the_majority_and_fade_with_disagreement(ax):
    som = counting((1, 3))
    plot.labels(som, [[0]] * 4 + [[1]], ["tern", "tern", "tern", "gull", "gull"], ax=ax)
    gull, tern = class_colors(2)[:, :3]
    np.testing.assert_allclose(
        colors_at(ax, som.grid_.positions), [1 - 0.75 * (1 - tern), gull, WHITE], atol=0.01
    )
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["gull", "tern"]


def test_names_of_single_rows_are_written_in_their_cells(ax):
    plot.labels(counting((1, 2)), [[0]] * 2 + [[1]] * 5, list("abcdefg"), ax=ax)
    assert texts(ax) == {(0, 0): "a\nb", (1, 0): "c\nd\n+3"}


def test_a_pie_is_cut_by_the_shares(ax):
    plot.pies(counting((1, 1)), [[0]] * 4, list("abbb"), ax=ax)
    quarters = colors_at(ax, [(0.2, -0.2), (0.2, 0.2), (-0.2, 0.2), (-0.2, -0.2)])
    np.testing.assert_allclose(quarters, class_colors(2)[[0, 1, 1, 1], :3], atol=0.01)


def test_cluster_borders_lie_between_clusters_on_other_plots_too(ax):
    som = SOM.from_codebook([[0], [10], [11], [1], [12], [13]], (2, 3), topology="rectangular")
    model = SOMClustering(2, som=FrozenEstimator(som), method="kmeans").fit(som.codebook_)
    corners = plot.u_matrix(model, ax=ax).lines[0].get_xydata()
    assert {*map(tuple, corners[~np.isnan(corners[:, 0])].round(6))} == {(0.5, -0.5), (0.5, 0.5), (0.5, 1.5)}
    assert sorted(texts(plot.clusters(model)).values()) == ["0", "1"]


def test_predictions():
    classifier, regressor = (
        SOMClassifier(SOM((3, 4))).fit(X, LABELS),
        SOMRegressor(SOM((3, 4))).fit(X, X[:, 0]),
    )
    colors = plot.predictions(classifier).collections[-1].get_facecolor()
    np.testing.assert_allclose(colors, class_colors(2)[(classifier.unit_labels_ == "low").astype(int)])
    np.testing.assert_array_equal(
        plot.predictions(regressor).collections[-1].get_array(), regressor.unit_values_
    )


@pytest.mark.parametrize("topology", ["hexagonal", "rectangular"])
def test_tiles_are_upright_and_on_their_cells(topology):
    shades = np.linspace(0.2, 1, 12)
    som = SOM.from_codebook(shades[:, None] * [0, 1, 0, 0], (3, 4), topology=topology)
    ax = plot.tiles(som)
    np.testing.assert_allclose(
        colors_at(ax, som.grid_.positions + np.array([0.2, -0.2]))[:, 0], shades, atol=0.02
    )
    assert colors_at(ax, som.grid_.positions + 0.2).max() < 0.02


def test_a_trajectory_skips_gaps_and_takes_the_short_way_round(ax):
    plot.trajectory(counting((1, 6), wrap="columns"), [[1], [0], [0], [np.nan], [5]], ax=ax)
    steps = [segment[:, 0].tolist() for segment in ax.collections[2].get_segments()]
    assert steps == [[1, 0], [0, -1], [6, 5]]
    assert [line.get_xdata()[0] for line in ax.lines] == [1, 5]


def test_the_net_joins_neighbours_only(ax):
    grid = Grid((3, 4))
    links = plot.net(SOM.from_codebook(grid.positions, (3, 4)), ax=ax).lines[0].get_xydata().reshape(-1, 3, 2)
    np.testing.assert_allclose(np.linalg.norm(links[:, 0] - links[:, 1], axis=1), np.ones(23))


def test_users_text_stays_text(tmp_path):
    names = [r"$\frac{$", "$x$", "</text>\x07", "_under"]
    som = SOM((2, 2)).fit(pd.DataFrame(X, columns=names))
    figure = Figure((16, 4))
    axes = figure.subplots(1, 4)
    plot.planes(som, ax=axes[0])
    plot.bars(som, ax=axes[1])
    plot.net(som, features=names[:2], ax=axes[2])
    plot.labels(som, X, pd.Series(names * 10, name="$y$"), ax=axes[3])
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        plot.save(figure, tmp_path / "names.svg")
    shown = [node.text for node in ET.parse(tmp_path / "names.svg").iter("{http://www.w3.org/2000/svg}text")]
    assert [shown.count(name) for name in (*names[:2], "</text> ", "_under", "$y$")] == [4, 4, 3, 3, 1]


def test_the_overview_needs_neither_rows_nor_pyplot():
    before = pyplot.get_fignums()
    assert plot.overview(counting((1, 2)))._repr_png_()[1:4] == b"PNG"
    assert pyplot.get_fignums() == before


def test_the_overview_shows_what_the_model_has():
    model = SOMClassifier(SOM((3, 4))).fit(X, LABELS)
    metrics.remember_hits(model, X)
    assert [ax.get_title() for ax in plot.overview(model).axes] == ["U-matrix", "Hits", "Predicted", ""]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda som: plot.cells(som, np.zeros((3, 2))), r"needs \(2, 3\)"),
        (lambda som: plot.plane(som, "mass"), "no feature 'mass'"),
        (lambda som: plot.tiles(som, (2, 2)), "not a grey or RGB image"),
        (lambda som: plot.labels(som, [[0]], ["a", "b"]), "there are 1 rows"),
        (lambda som: plot.trajectory(som, units=[6]), "below 6"),
        (lambda som: plot.trajectory(som, units=[0, 1] * 6000, smooth=1), "past the limit"),
        (lambda som: plot.save(plot.cells(som), "map.gif"), ".png, .svg or .pdf"),
        (plot.hits, "Give it the rows"),
        (plot.history, "no history"),
        (plot.clusters, "no clusters"),
        (plot.predictions, "predicts nothing"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(counting((2, 3)))


@pytest.mark.parametrize("text", ["48", "48\n7"])
def test_many_texts_are_drawn_where_few_are(text):
    som, inks = counting((11, 11), topology="rectangular"), []
    for count in (121, 70):
        ax = plot.cells(som.grid_, np.ones((121, 3)), ax=Figure((5, 5)).add_subplot())
        lettering.write_in_cells(
            ax, som.grid_, np.arange(count), ["\x01"] + [text] * (count - 1), ["black"] * count
        )
        offsets = np.stack(np.meshgrid(*[np.linspace(-0.5, 0.5, 35)] * 2), -1).reshape(-1, 2)
        dark = 1 - colors_at(ax, 5 + offsets)[:, 0]
        inks.append([dark.mean(), *np.average(offsets, axis=0, weights=dark)])
    np.testing.assert_allclose(*inks, atol=0.04)
    assert inks[0][0] > 0.03


def test_saving_crops_and_leaves_the_layout_to_the_figure(tmp_path):
    ax = plot.u_matrix(counting((2, 9)))
    engine = ax.figure.get_layout_engine()
    plot.save(ax, tmp_path / "ours.png")
    ax.figure.savefig(tmp_path / "tight.png", dpi=150, bbox_inches="tight")
    assert ax.figure.get_layout_engine() is engine
    shapes = [pyplot.imread(tmp_path / name).shape for name in ("ours.png", "tight.png")]
    np.testing.assert_allclose(*shapes, atol=5)


def test_a_profile_colours_each_cell_by_the_figure_written_in_it():
    rng = np.random.default_rng(0)
    group = np.arange(300) % 3
    debt = np.where(group == 2, rng.lognormal(8, 1, 300), 0)
    X = pd.DataFrame({"age": 20 * group + rng.normal(size=300), "debt": debt})
    model = SOMClustering(3, som=SOM((4, 4), transforms={"debt": "sqrt"}, random_state=0)).fit(X)
    ax = plot.profile(model, ax=Figure().add_subplot())
    assert ax.get_title() == "Means and medians by cluster"
    written = np.array([float(text.get_text()) for text in ax.texts[4:]])
    medians = [*X.debt.groupby(model.labels_).median(), 0]
    np.testing.assert_allclose(written, medians, atol=0.5)
    np.testing.assert_array_equal(np.sign(ax.images[0].get_array()[1]), np.sign(written))
