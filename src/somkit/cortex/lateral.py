"""The synapses between the neurons of a sheet: near ones excite each other, distant ones inhibit."""

from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from ..grid import Grid
from ..schedules import neighborhood_weights
from ..types import Floats
from .checks import number

SHORTEST_STEP, LONGEST_STEP = 1e-5, 0.1
MAX_WIDTH = 1000
# Up to here matrix products are quicker than a Fourier transform.
_LONGEST_MATRIX_SIDE = 400


def mexican_hat(distance: ArrayLike, width: float) -> Floats:
    """K(d) = (1 - d^2/s^2) exp(-d^2/s^2): 1 at the centre, 0 at the `width` s, and negative beyond."""
    return neighborhood_weights("mexican_hat", distance, number("width", width, above=0))


@dataclass(frozen=True)
class LateralSynapses:
    """L_jk = (A K(d_jk) - g) / Z between different neurons of a grid; no neuron excites itself.

    Parameters
    ----------
    grid : Grid
    width : float
        s, the grid distance at which the Mexican hat K changes sign.
    excitation : float
        A, the strength of the hat.
    inhibition : float
        g, with which each neuron inhibits all others. At 0, the pure hat, there are many bubbles.
    """

    grid: Grid
    width: float
    excitation: float
    inhibition: float

    def __post_init__(self) -> None:
        if number("width", self.width, most=MAX_WIDTH) <= 1:
            raise ValueError(f"width must be above 1, or no neighbour is excited; it is {self.width!r}.")
        number("excitation", self.excitation)
        number("inhibition", self.inhibition)

    @cached_property
    def normalizer(self) -> float:
        """Z, the sum of K over 0 < d < s on an endless lattice, which gives A one meaning at any width."""
        reach = int(self.width / self.grid.row_spacing) + 1
        shape = [1 if side == 1 else 2 * reach + 1 for side in self.grid.shape]
        patch = Grid((shape[0], shape[1] if max(shape) > 1 else 3), self.grid.topology)
        distances = patch.distances(patch.n_units // 2, np.arange(patch.n_units))
        return float(mexican_hat(distances[(distances > 0) & (distances < self.width)], self.width).sum())

    def weights(self, distance: ArrayLike) -> Floats:
        """The synapse between two neurons at each grid distance."""
        strength = self.excitation * mexican_hat(distance, self.width) - self.inhibition
        return np.where(np.asarray(distance) > 0, strength / self.normalizer, 0)

    def input(self, activity: Floats) -> Floats:
        """What each neuron gets from the others, the sum of L_jk eta_k; both have shape (n_units,)."""
        # The constant part is a plain sum.
        hat = self._hat_sums(activity)
        others = activity.sum() - activity
        return (self.excitation * (hat - activity) - self.inhibition * others) / self.normalizer

    def stable_step(self, n_awake: ArrayLike, losses: float) -> Floats:
        """The longest safe time step while `n_awake` neurons are active or about to be.

        The rest are held at 0 and cannot oscillate. The hat's positive and negative parts each add up to
        about A, so by Gershgorin's theorem no mode decays faster than twice the rate used here.
        """
        inhibition = self.inhibition * np.maximum(np.asarray(n_awake) - 1, 0)
        rate = losses + self.excitation + (self.excitation + inhibition) / self.normalizer
        if rate.max() > 1 / SHORTEST_STEP:
            raise ValueError(
                f"This sheet is stable only with time steps of {1 / rate.max():.1g}, below the limit of "
                f"{SHORTEST_STEP:g}. Raise its width, or lower its excitation, inhibition or losses."
            )
        return 1 / np.maximum(rate, 1 / LONGEST_STEP)

    def _hat_sums(self, activity: Floats) -> Floats:
        if max(self.grid.shape) > _LONGEST_MATRIX_SIDE:
            return self.grid.convolve(activity[:, None], partial(mexican_hat, width=self.width))[:, 0]
        sheet, sums = activity.reshape(self.grid.shape), np.zeros(self.grid.shape)
        for targets, sources, down, across in self._terms:
            sums[targets] += down @ sheet[sources] @ across
        return sums.ravel()

    @cached_property
    def _terms(self) -> list[tuple[slice, slice, Floats, Floats]]:
        """The hat as products of a matrix for the rows and one for the columns.

        With d^2/s^2 = a + b for the two directions, K = (1 - a) e^-a e^-b - e^-a b e^-b. On hexagons
        that holds between the rows of one parity and those of another.
        """
        units = np.arange(self.grid.n_units).reshape(self.grid.shape)
        step = self.grid.row_period
        parities, terms = [slice(row, None, step) for row in range(min(step, len(units)))], []
        for targets, sources in product(parities, repeat=2):
            to, of = units[targets], units[sources]
            a = (self.grid.distances(to[:, :1], of[:, 0]) / self.width) ** 2
            b = (self.grid.distances(of[0, :, None], to[0]) / self.width) ** 2 - a[0, 0]
            # Cut off before products become denormal, which is slow.
            down, across = (np.exp(-part) * (part < 50) for part in (a, b))
            terms += [(targets, sources, (1 - a) * down, across), (targets, sources, down, -b * across)]
        return terms
