import naive
import numpy as np
import pytest

from somkit import Grid

GRIDS = [
    Grid(shape, topology, wrap)
    for shape in [(1, 1), (1, 5), (2, 2), (5, 1), (3, 4), (4, 3), (6, 7)]
    for topology in ("hexagonal", "rectangular")
    for wrap in (False, "columns", True)
    if not (wrap is True and topology == "hexagonal" and shape[0] % 2)
]


def matrix(grid):
    return naive.grid_distances(grid.shape, grid.topology, grid.wrap)


@pytest.mark.parametrize("grid", GRIDS, ids=str)
def test_distances_neighbours_and_offsets_agree_with_the_plane(grid):
    units, expected = np.arange(grid.n_units), matrix(grid)
    np.testing.assert_allclose(grid.distances(units[:, None], units), expected, atol=1e-9)
    distinct, table = grid.offset_distances
    for unit, (row, column) in enumerate(zip(*grid.cells(units), strict=True)):
        assert sorted(grid.neighbors[unit][grid.neighbors[unit] >= 0]) == list(
            np.flatnonzero(expected[unit] == 1)
        )
        window = table[row % 2, grid.shape[0] - 1 - row :, grid.shape[1] - 1 - column :]
        np.testing.assert_allclose(distinct[window[: grid.shape[0], : grid.shape[1]]].ravel(), expected[unit])


@pytest.mark.parametrize("grid", GRIDS, ids=str)
@pytest.mark.parametrize("radius", [0.5, 1, 2, 9])
def test_smoothing_equals_the_full_matrix(grid, radius):
    values = np.random.default_rng(0).random((grid.n_units, 3))
    expected = naive.neighborhood("gaussian", matrix(grid), radius) @ values
    np.testing.assert_allclose(grid.blur(values, radius), expected, atol=1e-10)
    expected = naive.neighborhood("bubble", matrix(grid), radius) @ values
    np.testing.assert_allclose(grid.convolve(values, lambda distance: 1.0 * (distance < radius)), expected)


def test_a_long_chain_is_blurred_without_a_matrix():
    grid, values = Grid((1, 200_000)), np.zeros((200_000, 1))
    values[1000] = 1
    np.testing.assert_allclose(grid.blur(values, 2)[1000:1003, 0], np.exp([0, -1 / 8, -4 / 8]))


def test_hexagons_have_six_neighbours():
    assert (Grid((3, 3)).distances(4, np.arange(9)) == 1).sum() == 6
    torus = Grid((4, 4), wrap=True)
    assert ((torus.distances(np.arange(16)[:, None], np.arange(16)) == 1).sum(axis=1) == 6).all()
    assert Grid((3, 3), "rectangular").touching(4, np.arange(9)).all()


def test_an_odd_hexagonal_torus_is_refused():
    with pytest.raises(ValueError, match="even number of rows"):
        Grid((5, 4), wrap=True)


@pytest.mark.parametrize("topology", ["hexagonal", "rectangular"])
def test_each_neighbour_lies_across_its_side(topology):
    grid = Grid((3, 3), topology)
    middles = (grid.outline + np.roll(grid.outline, -1, axis=0)) / 2
    np.testing.assert_allclose(grid.positions[grid.neighbors[4]], grid.positions[4] + 2 * middles, atol=1e-12)


@pytest.mark.parametrize("shape", [(0, 3), (2.5, 3), 7, "10x12", (1, 2, 3), (10**5, 10**5)])
def test_bad_shapes_are_refused(shape):
    with pytest.raises(ValueError, match=r"shape must be|limit"):
        Grid(shape)


@pytest.mark.parametrize(("name", "wrap"), [("none", False), ("torus", True), ("cylinder", "columns")])
def test_wrap_takes_the_names_of_the_command_line(name, wrap):
    assert Grid((4, 5), wrap=name) == Grid((4, 5), wrap=wrap)
