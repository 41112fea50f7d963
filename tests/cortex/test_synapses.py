import numpy as np
import pytest
from scipy.integrate import solve_ivp

from somkit import SOM
from somkit.cortex import Sheet, adapt, input_current


def test_worked_example():
    assert adapt(0.2, 1, 1, np.log(2)) == pytest.approx(0.6)
    assert adapt(0.2, 1, 0, np.log(2)) == 0.2


def test_the_current_is_the_weighted_sum_of_the_inputs():
    np.testing.assert_allclose(input_current([[1, 2], [0, -1]], [3, 4]), [11, -4])


def test_a_bubble_takes_the_step_of_the_online_algorithm():
    chain, x = [[0, 0], [0.5, 0.5], [1, 0], [1, 1]], [0.2, 0.1]
    som = SOM.from_codebook(chain, (1, 4), neighborhood="bubble", radius=2, learning_rate=0.5)
    np.testing.assert_allclose(adapt(chain, x, [1, 1, 0, 0], np.log(2)), som.partial_fit([x]).codebook_)


def test_a_real_bubble_learns_inside_and_nothing_changes_outside():
    sheet = Sheet((20, 20))
    sheet.run(sheet.bump((8, 11)), 20)
    before, x = np.random.default_rng(0).random((20, 20, 3)), np.array([1, 0, 0.5])
    after = adapt(before, x, sheet.activity, 0.1)
    inside, outside = sheet.activity == 1, sheet.activity == 0
    assert inside.sum() > 30 and outside.sum() > 300
    np.testing.assert_allclose(after[inside], (before + (1 - np.exp(-0.1)) * (x - before))[inside])
    np.testing.assert_array_equal(after[outside], before[outside])


@pytest.mark.parametrize(
    ("forgetting", "beta"),
    [(None, lambda eta: 0.7 * eta), (0, lambda eta: 0), (2, lambda eta: 2 * eta), (np.square, np.square)],
)
def test_it_solves_the_differential_equation(forgetting, beta):
    mu, eta = np.array([0.2, 0.9, -0.4]), np.array([1, 0.3, 0])
    solved = solve_ivp(lambda _, mu: 0.7 * eta * 1.5 - beta(eta) * mu, (0, 1), mu, rtol=1e-9, atol=1e-12)
    learnt = adapt(mu[:, None], [1.5], eta, 0.7, forgetting=forgetting)
    np.testing.assert_allclose(learnt[:, 0], solved.y[:, -1], atol=1e-7)


def test_swapped_axes_are_refused():
    with pytest.raises(ValueError, match="a row for each neuron"):
        adapt(np.zeros((2, 5)), [1, 1], np.ones(5), 0.1)
