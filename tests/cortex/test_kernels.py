import numpy as np
import pytest

from somkit import Grid
from somkit.cortex import Sheet, adapt, input_current, kernels


@pytest.mark.parametrize(
    "grid",
    [Grid((7, 10), "rectangular"), Grid((9, 6)), Grid((8, 7), wrap=True), Grid((1, 25)), Grid((25, 1))],
)
def test_the_kernel_does_what_the_sheet_and_the_synapse_equation_do(grid):
    rng = np.random.default_rng(0)
    synapses, stimuli = rng.uniform(0.3, 0.7, (grid.n_units, 3)), rng.uniform(0.3, 0.7, (6, 3))
    sheet = Sheet(grid, width=3, excitation=2, inhibition=0.2, losses=1.2, dt=0.1)
    assert sheet.lateral.stable_step(grid.n_units, 1.2) == 0.1  # so both take the same steps
    expected, shortfalls = synapses, []
    for stimulus in stimuli:
        drive = 1 + 1.5 * (input_current(expected, stimulus) - 1)
        sheet.reset()
        sheet.run(drive, 5)
        expected = adapt(expected, stimulus, sheet.activity, 0.3)
        shortfalls.append(1 - np.average(drive, weights=sheet.activity.ravel()))

    wiring, scratch = kernels.Wiring.of(sheet.lateral, 1.2, 5.0), kernels.Scratch.of(grid.n_units)
    shortfall = kernels.present(stimuli, synapses, 1.5, 0.3, wiring, scratch)
    np.testing.assert_allclose(scratch.activity, sheet.activity.ravel(), atol=1e-3)
    np.testing.assert_allclose(synapses, expected, atol=1e-4)
    assert shortfall == pytest.approx(np.mean(shortfalls), abs=1e-4)
