"""A map that orders itself through bubbles of activity; no step of its training picks a winner."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from .. import checks, progress
from ..data.dataset import Data, Labels
from ..engine.search import Search
from ..engine.source import Source
from ..engine.statistics import measure
from ..estimators.som import SOM
from ..grid import Grid
from ..schedules import Schedule
from ..training.plan import record
from ..types import Floats, Indices, Rows, Seed
from . import kernels
from .checks import number
from .lateral import MAX_WIDTH, LateralSynapses

MAX_NEURONS = 2500
STAGE_ROWS = 300

# A stage is repeated on a sheet with more than this many neurons for each step of the hat's width.
_NEURONS_PER_WIDTH = 100
_SETTLING_TIME = 5.0
_LAST_WIDTH = 1.3
_LEARNING_RATE = (0.6, 0.08)
# How far below 1 the automatic gain holds the mean drive inside a bubble.
_SHORTFALL = 0.35
# The least mismatch that the gain follows, as a share of the first; repeated rows would take it to 0.
_LEAST_MISMATCH = 1e-3
# In units of the data's spread. So large a sphere is nearly flat, and keeps the distances.
_SPHERE_RADIUS = 10


class BubbleMap(TransformerMixin, BaseEstimator):
    """Learns a map from the dynamics of a `Sheet` and the synapse equation of `adapt` alone.

    This is the model of Kohonen (1982), "Self-organized formation of topologically correct feature maps".
    Each row drives a silent sheet, a bubble forms, and the synapses learn where it is. `X` is as for
    `SOM`, but may have no missing cells.

    Parameters
    ----------
    shape : (rows, columns), at most 2,500 neurons
    topology, wrap, scale : as for `SOM`
    width : (start, end) or "auto"
        Of the Mexican hat. "auto" goes from half the longer side to 1.3.
    learning_rate : (start, end) or "auto"
        alpha times the time for which a bubble learns. "auto" goes from 0.6 to 0.08.
    gain : float or "auto"
        G in the drive I = 1 + G (mu . xi - 1), in units of one over the variance of the stimuli.
        "auto" raises it as the map comes to fit the data, which holds I near 0.65 inside the bubbles.
    excitation, inhibition, losses : as for `Sheet`
    n_stages : int
        How many widths are gone through. Each gets 300 random rows; a narrow one on a large sheet more.
    random_state : int, Generator, RandomState or None

    Attributes
    ----------
    som_ : SOM
        The result as an ordinary map. The "radius" in its `history_` is the width of the hat.
    gains_ : the gain for each 300 rows
    """

    def __init__(
        self,
        shape: tuple[int, int] = (12, 12),
        random_state: Seed = None,
        *,
        topology: str = "rectangular",
        wrap: bool | str = False,
        scale: str | None = "standard",
        width: tuple[float, float] | float | str = "auto",
        learning_rate: tuple[float, float] | float | str = "auto",
        gain: float | str = "auto",
        excitation: float = 3.0,
        inhibition: float = 0.6,
        losses: float = 1.0,
        n_stages: int = 20,
    ) -> None:
        self.shape = shape
        self.random_state = random_state
        self.topology = topology
        self.wrap = wrap
        self.scale = scale
        self.width = width
        self.learning_rate = learning_rate
        self.gain = gain
        self.excitation = excitation
        self.inhibition = inhibition
        self.losses = losses
        self.n_stages = n_stages

    def fit(self, X: Data, y: Labels | None = None) -> Self:
        """Train from synapses in random order; `y` is ignored."""
        if sparse.issparse(X):
            raise TypeError("BubbleMap takes no sparse matrix. Pass X.toarray().")
        grid, rng = Grid(self.shape, self.topology, self.wrap), checks.generator(self.random_state)
        stages = self._stages(grid)
        som = SOM(grid.shape, topology=self.topology, wrap=self.wrap, scale=self.scale, init="sample")
        # No epoch is run: this only learns the columns and their scaling, and draws the first synapses.
        som.set_params(n_epochs=0, random_state=rng).fit(X).set_params(n_epochs="auto", random_state=None)
        source = som.rows(X).ready_for_many_passes()
        sphere = Sphere.around(source, som.space_.scale)
        synapses, scratch = sphere.lift(som.search_.codebook), kernels.Scratch.of(grid.n_units)
        mismatch, gains = 1.0, []
        for lateral, rate in stages:
            gain = _SHORTFALL / mismatch if checks.is_auto(self.gain) else number("gain", self.gain, above=0)
            rows = source.take(rng.integers(source.n_rows, size=STAGE_ROWS))
            stimuli = sphere.lift(rows.block(0, STAGE_ROWS).rows)
            wiring = kernels.Wiring.of(lateral, number("losses", self.losses), _SETTLING_TIME)
            shortfall = kernels.present(stimuli, synapses, gain * _SPHERE_RADIUS**2, rate, wiring, scratch)
            mismatch = max(shortfall / gain, _LEAST_MISMATCH)
            gains.append(gain)
            # Winners are sought for the record alone; nothing of them flows back into the synapses.
            search = Search(sphere.lower(synapses), som.space_)
            record(som.history_, lateral.width, rate, rows.mean_of(search.winners(rows)[1][:, 0]))
            progress.report("Training", len(gains), len(stages))
        som.set_fitted(som.features_, grid, search, som.history_)
        self.som_, self.gains_ = som, np.array(gains)
        return self

    def predict(self, X: Data) -> Indices:
        """Each row's nearest unit."""
        check_is_fitted(self)
        return self.som_.predict(X)

    def transform(self, X: Data) -> Floats:
        """The (x, y) of each row's nearest unit on the plane."""
        check_is_fitted(self)
        return self.som_.transform(X)

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> NDArray[np.object_]:
        """The names of the columns that `transform` gives."""
        check_is_fitted(self)
        return self.som_.get_feature_names_out(input_features)

    @property
    def n_features_in_(self) -> int:
        return self.som_.n_features_in_

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        return self.som_.feature_names_in_

    def _stages(self, grid: Grid) -> list[tuple[LateralSynapses, float]]:
        """The lateral synapses and the learning rate for each batch of rows."""
        if grid.n_units > MAX_NEURONS:
            raise ValueError(
                f"{grid.n_units:,} neurons are past BubbleMap's limit of {MAX_NEURONS:,}, since it simulates "
                "them all for each row. Use SOM for a larger map."
            )
        count = checks.whole_number("n_stages", self.n_stages, 1)
        decay, first_width = Schedule(), min(max(max(grid.shape) / 2, 2), MAX_WIDTH)
        width = checks.ends("width", self.width, (first_width, _LAST_WIDTH), MAX_WIDTH, decay)
        rate = checks.ends("learning_rate", self.learning_rate, _LEARNING_RATE, 100, decay)
        widths, rates = (decay.values(ends, np.arange(count), count).tolist() for ends in (width, rate))
        laterals = [LateralSynapses(grid, width, self.excitation, self.inhibition) for width in widths]
        return [
            (lateral, rate)
            for lateral, rate in zip(laterals, rates, strict=True)
            for _ in range(max(1, round(grid.n_units / lateral.width / _NEURONS_PER_WIDTH)))
        ]


@dataclass(frozen=True)
class Sphere:
    """Turns rows into stimuli of length 1, among which the largest dot product is the least distance."""

    center: Floats
    scale: Floats

    @classmethod
    def around(cls, source: Source, scale: Floats) -> Sphere:
        moments = measure(source)
        if moments.has_missing:
            place = int(moments.weight.argmin())
            raise ValueError(
                f"Column {source.names[place] if source.names else place!r} has missing values (NaN), and a "
                "neuron needs all its inputs. Drop those rows, or fill them with SOM.impute."
            )
        spread = np.hypot.reduce(moments.deviation * scale) or 1.0
        return cls(moments.mean, scale / (_SPHERE_RADIUS * spread))

    def lift(self, rows: Rows) -> Floats:
        points = np.column_stack([(rows - self.center) * self.scale, np.ones(len(rows))])
        return points / np.linalg.norm(points, axis=1, keepdims=True)

    def lower(self, synapses: Floats) -> Floats:
        """Back to the user's own units. A mixture of stimuli becomes a mixture of their rows."""
        return self.center + synapses[:, :-1] / synapses[:, -1:] / self.scale
