import numpy as np
import pytest

from somkit import Grid
from somkit.cortex import LateralSynapses, mexican_hat

GRIDS = [
    Grid(shape, topology, wrap)
    for shape in ((1, 30), (6, 9), (10, 4))
    for topology in ("rectangular", "hexagonal")
    for wrap in (False, "columns", True)
    if shape[0] > 1 or wrap is not True
]


def matrix(lateral):
    units = np.arange(lateral.grid.n_units)
    return lateral.weights(lateral.grid.distances(units[:, None], units))


def test_the_hat_is_minus_the_laplacian_of_a_gaussian():
    width, h = 3.0, 1e-3
    d = np.linspace(0, 9, 19)

    def bell(x, y):
        return np.exp(-(x**2 + y**2) / width**2)

    laplacian = (bell(d + h, 0) + bell(d - h, 0) + 2 * bell(d, h) - 4 * bell(d, 0)) / h**2
    np.testing.assert_allclose(mexican_hat(d, width), -laplacian * width**2 / 4, atol=1e-6)


def test_worked_example():
    lateral = LateralSynapses(Grid((1, 3), "rectangular"), width=2, excitation=3, inhibition=0.6)
    np.testing.assert_allclose(lateral.weights([0, 1, 2]), [0, 0.9863898, -0.5136102], atol=1e-7)


@pytest.mark.parametrize(
    ("grid", "rings"),
    [
        (Grid((1, 9), "hexagonal"), {1: 2}),
        (Grid((9, 1), "rectangular"), {1: 2}),
        (Grid((2, 2), "rectangular"), {1: 4, 2**0.5: 4}),
        (Grid((5, 5), "hexagonal"), {1: 6, 3**0.5: 6}),
    ],
)
def test_the_normalizer_sums_the_excited_rings_of_an_endless_lattice(grid, rings):
    expected = sum(count * mexican_hat(distance, 1.9) for distance, count in rings.items())
    assert LateralSynapses(grid, 1.9, 1, 0).normalizer == pytest.approx(expected)


@pytest.mark.parametrize(
    "grid",
    [*GRIDS, Grid((1, 1000), "rectangular"), Grid((402, 3), wrap=True), Grid((31, 33)), Grid((9, 1))],
)
def test_the_convolution_equals_the_sum_over_all_synapses(grid):
    lateral = LateralSynapses(grid, 4.5, 5, 0.5)
    activity = np.random.default_rng(0).random(grid.n_units)
    np.testing.assert_allclose(lateral.input(activity), matrix(lateral) @ activity, atol=1e-10)


@pytest.mark.parametrize("grid", GRIDS)
def test_no_mode_of_any_set_of_awake_neurons_overshoots_and_grows(grid):
    rng = np.random.default_rng(0)
    for _ in range(25):
        width, excitation, inhibition, losses = np.exp(rng.uniform([0.01, -2, -5, -3], [3, 4, 1, 4]))
        lateral = LateralSynapses(grid, width, excitation, inhibition)
        awake = np.flatnonzero(rng.random(grid.n_units) < rng.choice([0.5, 1]))
        fastest = losses - np.linalg.eigvalsh(matrix(lateral)[np.ix_(awake, awake)])[0]
        assert lateral.stable_step(len(awake), losses) * fastest < 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((1, 5, 0.5), "above 1"),
        ((np.nan, 5, 0.5), "width"),
        ((3, -1, 0), "excitation"),
        ((3, 1, "x"), "inhib"),
    ],
)
def test_bad_parameters_are_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        LateralSynapses(Grid((4, 4)), *arguments)
