"""What the page needs for its other views of the rows: their sites, the tree of cells, and time."""

import numpy as np

from .. import metrics
from ..clustering.rows import Placed
from ..columns.places import coordinate_pair
from ..engine.threads import serial_blas
from ..estimators.som import SOM
from ..novelty.detector import LEADING_SHARE
from ..novelty.episodes import episodes
from ..sampling import stratified
from ..types import Floats, Indices
from .columns import Column
from .packing import Payload, coarse

# Past these a tree is too plain or too tangled to be worth a look.
_FEWEST_NODES, _MOST_NODES = 4, 400
_MOST_FEATURES = 200  # with more, the tree would take much of the time to write the page
_FEWEST_IN_SEQUENCE = 30
_SEQUENCE_STEP = 1 / 3  # of the way between rows that are far apart in the table
_ROWS_FOR_CAUSES, _MOST_CAUSES = 1000, 3


def sites(columns: list[Column]) -> Payload | None:
    """The places of two columns that are named as coordinates, if there are any."""
    pair = coordinate_pair([column.name if column.kind == "number" else "" for column in columns])
    return None if pair is None else pair._asdict()


def tree(som: SOM) -> Payload | None:
    """The minimum spanning tree of the cells: each link's two cells, and where to draw each cell."""
    n_cells, n_features = som.search_.codebook.shape
    if not _FEWEST_NODES <= n_cells <= _MOST_NODES or n_features > _MOST_FEATURES:
        return None
    with serial_blas():
        edges, _, positions = metrics.spanning_tree(som)
    xs, ys = coarse(positions - positions.min(axis=0)).T
    return {"from": edges[:, 0], "to": edges[:, 1], "xs": xs, "ys": ys}


def time(som: SOM, placed: Placed, columns: list[Column], chosen: Indices) -> Payload | None:
    """The episodes of unusual rows, if the rows have dates or follow each other; else there is no panel."""
    cells = np.asarray(placed.winners[chosen])
    in_order = som.window > 1 or _is_sequence(som.grid_.positions[cells[cells >= 0]])
    dates = [column.values[chosen] for column in columns if column.kind == "date"]
    if not in_order and not dates:
        return None
    in_order = in_order or any(not (np.diff(days) < 0).any() for days in dates)
    if not in_order or not (detector := som.detector_):
        return {"episodes": []}
    alarms, found = detector.alarms(placed.source), []
    for rows in sorted(episodes(alarms, detector.run_length), key=min):
        first, stop = np.searchsorted(chosen, [rows.start, rows.stop]).tolist()
        if first < stop:  # the page counts in listed rows
            share = float(alarms[rows.start : rows.stop].mean())
            found.append({"first": first, "stop": stop, "share": share, "causes": _causes(som, placed, rows)})
    return {"episodes": found}


def _is_sequence(positions: Floats) -> bool:
    """Whether each row lies much nearer on the map to the one before it than to those far from it."""
    if len(positions) < _FEWEST_IN_SEQUENCE:
        return False
    lags = [1, *(len(positions) // part for part in (2, 3, 5, 7))]
    step, *far = (np.hypot(*(positions - np.roll(positions, lag, axis=0)).T).sum() for lag in lags)
    return bool(step < _SEQUENCE_STEP * np.mean(far))


def _causes(som: SOM, placed: Placed, rows: range) -> list[str]:
    """The few columns that do most to make these rows unusual, as `unusual_columns` names them for one."""
    schema, detector = som.features_, som.require_detector()
    if schema.embedding:
        return []
    some = placed.source.take(rows.start + stratified(len(rows), _ROWS_FOR_CAUSES))
    shares = np.nan_to_num(detector.column_shares(some, schema.owners)).mean(axis=0)
    first, *others = np.argsort(-shares, kind="stable")[:_MOST_CAUSES]
    return [
        schema.column_names[place] for place in [first, *(p for p in others if shares[p] >= LEADING_SHARE)]
    ]
