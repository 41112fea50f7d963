"""Trial maps: those that the verdict and the tuning train on a few rows, to compare with."""

import numpy as np

from .. import progress
from ..engine.chi_square import ErrorSource
from ..engine.source import Source
from ..engine.space import Space
from ..estimators.som import SOM
from ..types import Floats, Rows

# The rows are transformed already, and the space has the scale, the weights and the layers.
_AS_GIVEN = dict.fromkeys(["scale", "transforms", "feature_weights", "layers"])
_PLAIN = {"window": 1, "verbose": False}


def trial_map(
    space: Space,
    rows: Rows,
    weights: Floats | None,
    usual: Floats,
    errors: Floats | None = None,
    **parameters: object,
) -> SOM:
    """A map of these `parameters`, in the `space` of another so that their errors compare.

    A feature with no value in these few rows, which a fit would refuse, gets its `usual` one.
    """
    som = SOM(**parameters | _AS_GIVEN | _PLAIN | {"metric": space})  # type: ignore[arg-type]
    with progress.reporting(None):
        return som.fit(np.where(np.isnan(rows).all(axis=0), usual, rows), None, weights, errors=errors)


def errors_of(sample: Source, space: Space) -> Floats | None:
    """Any measurement errors, as a fit takes them. A cell that does not count gets a vast one."""
    if not isinstance(sample, ErrorSource):
        return None
    return 1 / np.maximum(space.scale * np.sqrt(sample.cell_weights[:]), 1e-15 * space.scale.max())
