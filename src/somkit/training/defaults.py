"""What "auto" means. `benchmarks/quality.py` measures these choices."""

import numpy as np

from ..engine.source import Source
from ..grid import Grid
from ..types import Floats

LEARNING_RATE = (0.5, 0.01)
ONLINE_STEPS_PER_UNIT = 500
FEWEST_ONLINE_EPOCHS = 10
STREAM_STEPS_PER_UNIT = 100
# Gives about 35 units, as each unit of a map of fields is looked at as a geographic map.
MOST_FIELDS_COUNTED = 49
CYTOMETRY_SHAPE = (10, 10)  # FlowSOM's

# Reached at four million rows. Beyond, a larger map would make time grow faster than the rows.
_MOST_UNITS = 10_000
_LONGEST_SIDE_RATIO = 3
_MOST_ROWS_TO_COMPARE = 4096
# The final radius that balances quantization against topographic error.
_LAST_RADIUS = {"gaussian": 0.55, "bubble": 1.5, "cone": 2.0, "epanechnikov": 1.8, "mexican_hat": 2.0}


def shape(n_rows: int, deviations: Floats, topology: str, wrap: bool | str) -> tuple[int, int]:
    """About 5 sqrt(n) units, with sides in the ratio of the data's first two principal axes."""
    n_units, lattice = min(5 * n_rows**0.5, _MOST_UNITS), Grid((2, 1), topology, wrap)
    if deviations[1] == 0 and lattice.wrap is not True:
        return 1, round(n_units)
    ratio = 1 / max(deviations[1], 1 / _LONGEST_SIDE_RATIO)
    rows = (n_units / ratio / lattice.row_spacing) ** 0.5
    n_grid_rows = 2 * max(1, round(rows / 2)) if lattice.wrap is True else max(1, round(rows))
    return n_grid_rows, max(1, round(n_units / n_grid_rows))


def count_rows(source: Source) -> int:
    """The rows that have weight. In a small table equal rows count once, as one with their weight would."""
    n_rows = source.n_rows if source.weights is None else int(np.count_nonzero(source.weights))
    if n_rows > _MOST_ROWS_TO_COMPARE or n_rows * source.n_features > 1 << 20:
        return n_rows
    rows = np.arange(n_rows) if source.weights is None else np.flatnonzero(source.weights)
    return len({row.tobytes() for row in source.take(rows).all_rows()})


def radius(grid: Grid, neighborhood: str, ordered_start: bool) -> tuple[float, float]:
    """A start that is in order already needs less reach than a random one."""
    last = _LAST_RADIUS[neighborhood]
    reach = max(grid.shape) / (4 if ordered_start else 2)
    return max(reach * (1 if neighborhood == "gaussian" else 2), last), last
