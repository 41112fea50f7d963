import numpy as np
import pytest

from somkit import Grid
from somkit.cortex import Neuron, Sheet


@pytest.mark.parametrize("losses", [1, 2.5])
def test_a_lone_neuron_follows_its_analytic_solution(losses):
    neuron, level = Neuron(losses=losses, dt=0.002), 0.8 / losses
    rise, fall = neuron.run(0.8, 2), neuron.run(0, 2)
    np.testing.assert_allclose(rise.activity, level * (1 - np.exp(-losses * rise.times)), atol=1e-3)
    fading = rise.activity[-1] * np.exp(-losses * (fall.times - 2))
    np.testing.assert_allclose(fall.activity, fading, atol=1e-3)


def test_a_lone_neuron_saturates():
    assert Neuron().run(5, 2).activity[-1] == 1


def test_worked_example():
    sheet = Sheet(3, width=2, excitation=3, inhibition=0.6, dt=0.1)
    np.testing.assert_allclose(sheet.step([0.2, 1, 0.2]), [0.02, 0.1, 0.02])
    np.testing.assert_allclose(sheet.step([0.2, 1, 0.2]), [0.0468367, 0.1939456, 0.0468367], atol=1e-7)


@pytest.mark.parametrize(
    ("shape", "center", "width"),
    [
        (100, 42, 20),
        ((20, 20), 8 * 20 + 11, 5),
        (Grid((22, 20)), 12 * 20 + 8, 5),
        (Grid((20, 20), "rectangular", True), 0, 5),
    ],
)
@pytest.mark.parametrize("seed", range(5))
def test_one_sharp_bubble_forms_at_the_stimulus(shape, center, width, seed):
    sheet = Sheet(shape)
    sheet.run(sheet.bump(center, width, noise=0.1, random_state=seed), 20)
    (bubble,) = sheet.bubbles()
    activity = sheet.activity.ravel()
    assert center in bubble
    assert len(bubble) < 0.4 * len(activity)
    assert activity[bubble].mean() > 0.9
    assert np.delete(activity, bubble).mean() < 0.02


def test_the_pure_hat_gives_many_bubbles():
    sheet = Sheet((20, 20), width=2.5, inhibition=0)
    sheet.run(sheet.bump(noise=0.1, random_state=0), 20)
    assert len(sheet.bubbles()) > 2


def test_the_bubble_outlasts_the_stimulus():
    sheet = Sheet((20, 20))
    driven = sheet.run(sheet.bump(noise=0.1, random_state=0), 20).activity[-1].sum()
    totals = sheet.run(0, 100, n_frames=10).activity.sum(axis=(1, 2))
    assert len(sheet.bubbles()) == 1
    np.testing.assert_allclose(totals[1:] / driven, 0.7, atol=0.06)


def test_rising_losses_shrink_it_slowly():
    sheet = Sheet((20, 20), losses=lambda time: 1 + 0.005 * max(time - 20, 0))
    sheet.run(sheet.bump(noise=0.1, random_state=0), 20)
    totals = sheet.run(0, 350, n_frames=70).activity.sum(axis=(1, 2))
    np.testing.assert_allclose(totals[[0, 1, 20, 40]], [51, 36, 32, 26], atol=3)
    assert (np.diff(totals) < 0.1).all()
    assert totals[-1] < 0.1


def test_a_large_sheet_forms_its_bubble():
    sheet = Sheet((200, 200), dt=0.1)
    sheet.run(sheet.bump((90, 110)), 4, n_frames=1)
    (bubble,) = sheet.bubbles()
    np.testing.assert_allclose(np.mean(sheet.grid.cells(bubble), axis=1), (90, 110), atol=3)


@pytest.mark.parametrize("settings", [{}, {"inhibition": 5}, {"losses": 30}, {"width": 1.5}])
def test_an_unstable_step_is_reduced(settings):
    coarse, fine = Sheet((11, 11), dt=2, **settings), Sheet((11, 11), dt=0.005, **settings)
    for sheet in (coarse, fine):
        sheet.run(sheet.bump(), 6)
    assert fine.activity.max() > 0.03
    np.testing.assert_allclose(coarse.activity, fine.activity, atol=0.03)


def test_a_recording_does_not_change_the_run():
    stepped, recorded = Sheet((4, 7)), Sheet((4, 7))
    bump = stepped.bump((1, 5))
    for number in range(40):
        stepped.step(bump * (number < 20))
    recording = recorded.run(lambda time: bump * (time < 1), 2, n_frames=8)
    np.testing.assert_allclose(recording.activity[-1], stepped.activity)
    np.testing.assert_allclose(recording.times, np.linspace(0, 2, 9))
    np.testing.assert_array_equal(recording.stimulus[:, 1, 5], [1] * 4 + [0] * 5)
    recorded.reset()
    assert recorded.time == 0 and recorded.bubbles() == []


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        (lambda: Sheet((3, 5)).step(np.ones((5, 3))), r"shape \(5, 3\)"),
        (lambda: Sheet(3).step([0, np.nan, 0]), "NaN"),
        (lambda: Sheet((3, 5)).bump((3, 0)), "not a neuron"),
        (lambda: Sheet(9).bump(-1), "not a neuron"),
        (lambda: Sheet(9, dt=0), "dt"),
        (lambda: Sheet(9, losses=lambda time: -1).step(), "losses"),
        (lambda: Sheet(9, width=1 + 1e-9).step(1), "stable only"),
        (lambda: Sheet(9).run(1, 1e12), "limit"),
        (lambda: Sheet((2000, 2000)).run(1, 20), "n_frames"),
    ],
)
def test_bad_input_is_refused_with_its_cause(action, cause):
    with pytest.raises(ValueError, match=cause):
        action()
