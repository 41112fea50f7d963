import numpy as np
import pytest

from somkit import SOM, classic, metrics

CHAIN = np.array([(0, 0), (0.5, 0.5), (1, 0), (1, 1)])
PRESETS = [classic.epochwise, classic.stepwise]


def one_step(preset, codebook, x, **options):
    return preset((1, 4), gain=(0.5, 0.5), init=codebook, scale=None, **options).partial_fit([x]).codebook_


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize(
    ("neighborhood", "radius", "expected"),
    [
        ("bubble", 2, [(0.1, 0.05), (0.35, 0.30), (1, 0), (1, 1)]),
        ("bubble", 1, [(0.1, 0.05), (0.5, 0.5), (1, 0), (1, 1)]),
        ("cone", 2, [(0.1, 0.05), (0.425, 0.40), (1, 0), (1, 1)]),
        ("gaussian", 1, [(0.1, 0.05), (0.4090204, 0.3786939), (0.9458659, 0.0067668)]),
    ],
)
def test_euclidean_step_by_hand(preset, neighborhood, radius, expected):
    codebook = one_step(preset, CHAIN, (0.2, 0.1), neighborhood=neighborhood, radius=(radius, radius))
    np.testing.assert_allclose(codebook[: len(expected)], expected, atol=1e-7)


@pytest.mark.parametrize("preset", PRESETS)
def test_linear_units_step_by_hand(preset):
    codebook = one_step(preset, [(1, 0), (0.6, 0.8), (0, 1), (-1, 0)], (4, 3), winner="dot", radius=(2, 2))
    expected = np.array([(3, 1), (1, 1), (1, 2), (-1, 0)]) / np.sqrt([[10], [2], [5], [1]])
    np.testing.assert_allclose(codebook, expected, atol=1e-12)


def test_epochwise_schedule_by_hand():
    rows = np.random.default_rng(0).random((50, 2))
    history = classic.epochwise((10, 10), constant=0, n_epochs=3).fit(rows).history_
    np.testing.assert_allclose(history["learning_rate"], [1, 0.1, 0.01])
    np.testing.assert_allclose(history["radius"], [5, 5**0.5, 1])


def test_epochwise_holds_its_start_for_a_tenth_and_takes_ten_epochs_at_least():
    rows = np.random.default_rng(0).random((30_000, 2))
    radii = classic.epochwise((10, 10)).fit(rows[:500]).history_["radius"]
    assert (len(radii), radii.count(5), radii[-1]) == (100, 10, 1)
    assert len(classic.epochwise((10, 10)).fit(rows).history_["radius"]) == 10


def test_stepwise_gain_by_hand():
    som = classic.stepwise((1, 4), presentations=1, init=CHAIN, scale=None)
    for row in CHAIN:
        som.partial_fit([row])
    np.testing.assert_allclose(som.history_["learning_rate"], [1, 0.8, 0.6, 0.4])
    assert som.history_["radius"][0] > 3
    assert som.history_["radius"][-1] <= 1


def test_a_gain_that_ends_at_zero_needs_linear_decay():
    with pytest.raises(ValueError, match=r"gain.*never reaches"):
        classic.epochwise((5, 5), gain=(1, 0))
    assert classic.stepwise((2, 2), gain=(1, 0)).fit(CHAIN).history_["learning_rate"][-1] == 0


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("seed", range(6))
def test_presets_order_the_unit_square(preset, seed):
    rows, fresh = np.random.default_rng(seed).random((2, 3000, 2))
    som = preset((10, 10), random_state=seed).fit(rows)
    assert metrics.quantization_error(som, fresh) < 0.045
    assert metrics.topographic_error(som, fresh) < 0.02


def test_conscience_step_by_hand():
    codebook, wins = classic.conscience_step([0, 1], [0.9, 0.1], 0.4, gain=0.5, memory=0.1, bias=1)
    np.testing.assert_allclose(codebook, [0, 0.7])
    np.testing.assert_allclose(wins, [0.91, 0.09])


@pytest.mark.parametrize("make", [SOM, classic.epochwise])
@pytest.mark.parametrize("size", [1, 1000])
def test_conscience_evens_out_the_wins_and_keeps_the_order(make, size):
    rows = np.random.default_rng(0).random((20_000, 2)) * np.repeat([0.2, 1], [18_000, 2000])[:, None] * size

    def entropy(som):
        shares = metrics.hits(som, rows).ravel() / len(rows)
        return -shares[shares > 0] @ np.log2(shares[shares > 0])

    plain, fair = (
        make((10, 10), conscience=on, scale=None, random_state=0).fit(rows) for on in (False, True)
    )
    assert entropy(fair) > max(6.55, entropy(plain) + 0.05)
    assert metrics.topographic_error(fair, rows) < 0.15
