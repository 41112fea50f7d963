"""Weights that make one sample resemble another, cell by cell."""

from dataclasses import dataclass

import numpy as np

from ..columns.chunked import counts, kept, looked_up
from ..data.dataset import Data
from ..estimators.model import AnyModel, map_of
from ..types import Floats
from .cells import hits, winners_of


@dataclass(frozen=True)
class Matching:
    """What `matching_weights` found.

    Attributes
    ----------
    weights : one for each row of `X`, with a mean of 1; 0 for a row with no usable value
    unit_weights : the weight of a row at each unit
    unmatched : the share of the reference's rows in cells where `X` has none. No weight makes up for them.
    effective_rows : how many unweighted rows would give a mean as exactly as the weighted ones do
    """

    weights: Floats
    unit_weights: Floats
    unmatched: float
    effective_rows: float


def matching_weights(som: AnyModel, X: Data, reference: Data) -> Matching:
    """Weigh the rows of `X` so that they spread over the map as those of `reference` do.

    A weighted mean of something that is known only for `X`, such as a costly measurement, then estimates its
    mean in `reference`. This is post-stratification with the cells as strata, as Wright et al. (2020) use it
    to calibrate redshifts.

    Parameters
    ----------
    som : any fitted model. Train it on `reference`, so that its cells cover those rows.
    X, reference : rows, in any form that the model takes. Each counts once.
    """
    units = kept(np.asarray, winners_of(som, X))
    own = counts(units, map_of(som).grid_.n_units)
    wanted = hits(som, reference).ravel()
    if not (matched := wanted[own > 0].sum()):
        raise ValueError("The two samples have no cell in common. Use a smaller map, or check their columns.")
    unit_weights = np.where(own > 0, wanted / np.maximum(own, 1), 0) * len(units) / matched
    return Matching(
        looked_up(unit_weights, units, absent=0),
        unit_weights,
        float(1 - matched / wanted.sum()),
        float(len(units) ** 2 / (own @ unit_weights**2)),
    )
