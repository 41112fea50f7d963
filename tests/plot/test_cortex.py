import numpy as np
import pytest
from matplotlib.figure import Figure

from somkit import plot
from somkit.cortex import Sheet


@pytest.fixture
def ax():
    return Figure().add_subplot()


@pytest.mark.parametrize("shape", [(2, 5), (5, 2), 7, (7, 1)])
def test_each_neuron_shows_its_own_activity(shape, ax):
    sheet = Sheet(shape)
    sheet.step(np.arange(sheet.grid.n_units))
    plot.activity(sheet, ax=ax)
    shown = ax.collections[-1].get_array() if ax.collections else ax.lines[0].get_ydata()
    np.testing.assert_allclose(shown, 0.05 * np.arange(sheet.grid.n_units))


def test_values_of_another_sheet_are_refused(ax):
    with pytest.raises(ValueError, match="7 neurons"):
        plot.activity(Sheet(7), np.zeros(8), ax=ax)


def test_the_hat_excites_near_and_inhibits_far(ax):
    plot.lateral_synapses(Sheet(30, width=3.5, inhibition=0), ax=ax)
    excited = [round(bar.get_center()[0]) for bar in ax.patches if bar.get_height() > 0]
    assert excited == [-3, -2, -1, 1, 2, 3]
    assert len(ax.patches) == 22
