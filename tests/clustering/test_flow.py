import sys

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from somkit import SOMClustering
from somkit.clustering import flow
from somkit.clustering.costs import cheapest_groups


def least_total(costs, low, high):
    """One column for each place in a group; the first `low` places pay a bonus, so they are filled."""
    places = np.repeat(costs, high, axis=1)
    bonus = np.tile(np.arange(high) < low, costs.shape[1]) * 1e6
    return places[linear_sum_assignment(places - bonus)].sum()


@pytest.mark.parametrize(("low", "high"), [(10, 10), (0, 12), (8, 40), (9, 11)])
@pytest.mark.parametrize("seed", range(3))
def test_the_assignment_is_the_cheapest_of_all(low, high, seed):
    costs = random_costs(seed)
    assert assigned_total(costs, low, high) == pytest.approx(least_total(costs, low, high), rel=1e-4)


@pytest.mark.parametrize(("low", "high"), [(10, 10), (0, 12), (9, 11)])
def test_far_rows_do_not_blur_the_costs_of_the_others(low, high):
    costs = random_costs(0)
    costs[:3], far = 1e3, np.zeros(costs.shape)
    costs[range(3), range(3)] = 0
    far[:3] = 1e10 * (costs[:3] + 1)
    assert assigned_total(costs, low, high, far) == pytest.approx(least_total(costs, low, high), rel=1e-4)


def random_costs(seed):
    rng = np.random.default_rng(seed)
    points, centres = rng.exponential(size=(200, 2)), rng.uniform(0, 4, (20, 2))
    return np.square(points[:, None] - centres).sum(axis=2)


def assigned_total(costs, low, high, more=0):
    """The sum of `costs` when rows are assigned by those and `more`."""
    quoted = costs + more

    def quote(now):
        groups = np.argsort(quoted + now.prices, axis=1)[:, :6]
        return flow.Offers(groups, np.take_along_axis(quoted, groups, 1), quoted[np.arange(200), now.labels])

    labels = flow.improve(quote, flow.first_fit(quote, 200, np.zeros(20), low, high), low, high, 30).labels
    sizes = np.bincount(labels, minlength=20)
    assert low <= sizes.min() and sizes.max() <= high
    return costs[np.arange(200), labels].sum()


def test_the_kernel_offers_what_brute_force_does():
    rng = np.random.default_rng(0)
    points, centres, prices = rng.normal(size=(50, 3)), rng.normal(size=(9, 3)), rng.normal(size=9)
    reaches, bounds, labels = rng.random((50, 3), np.float32), np.array([0, 4, 5, 9]), rng.integers(0, 9, 50)
    offers = flow.Offers(np.empty((50, 6), np.intp), np.empty((50, 6)), np.empty(50))
    cheapest_groups(points, reaches, centres.T.copy(), bounds, prices, labels, np.empty(9), *offers)
    squares = np.square(points[:, None] - centres).sum(axis=2)
    costs = squares + (reaches - np.minimum.reduceat(squares, bounds[:-1], axis=1)).repeat(
        np.diff(bounds), axis=1
    )
    assert np.array_equal(offers.groups[:, :3], np.argsort(costs + prices, axis=1)[:, :3])
    assert np.allclose(
        (offers.costs + prices[offers.groups])[:, 3:],
        np.minimum.reduceat(costs + prices, bounds[:-1], axis=1),
    )
    assert np.allclose(offers.costs, np.take_along_axis(costs, offers.groups, 1))
    assert np.allclose(offers.present, costs[np.arange(50), labels])


def test_a_missing_solver_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "ortools.graph.python.min_cost_flow", None)
    with pytest.raises(ImportError, match=r"somkit\[sizes\]"):
        SOMClustering(2, max_size=50).fit(np.random.default_rng(0).exponential(size=(100, 2)))
