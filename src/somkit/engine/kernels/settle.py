"""Decides in float64 between the units that the screen has left."""

from typing import Any

import numpy as np

from .exact import MetricParams, as_distance, exact_score, share_present
from .jit import inlined
from .memory import load, store
from .screen import Scratch
from .vector import LANES, PANEL, lanes_at_most, lowest_lane, splat


@inlined
def clear(lanes: int, scratch: Scratch, found: Any) -> None:
    """Give the rows of these lanes no units. `found` holds all rows' units and scores, (rows, k) each."""
    units, scores = found
    while lanes:
        row = scratch.rows[0, lowest_lane(lanes)]
        lanes &= lanes - 1
        for rank in range(units.shape[1]):
            units[row, rank], scores[row, rank] = -1, np.nan


@inlined
def enter_within(
    rows: Any,
    codebook: Any,
    ruler: MetricParams,
    lanes: int,
    band: Any,
    kept: Any,
    scratch: Scratch,
    found: Any,
) -> None:
    """Rank the units whose screened scores lie above one end of `band` and up to the other."""
    (above, limit), (listed, n_kept) = band, kept
    for slot in range(n_kept):
        panel = scratch.kept[slot]
        if not lanes & lanes_at_most(load(scratch.bests, panel * LANES), limit):
            continue
        for place in range(panel * PANEL, (panel + 1) * PANEL):
            screened, unit = load(scratch.scores, place * LANES), np.intp(listed[place])
            within = lanes & lanes_at_most(screened, limit) & ~lanes_at_most(screened, above)
            while within and unit < len(codebook):
                row = scratch.rows[0, lowest_lane(within)]
                within &= within - 1
                _enter(row, unit, exact_score(rows, row, codebook, unit, ruler), found)


@inlined
def _enter(row: int, unit: int, score: float, found: Any) -> None:
    """Ties go to the lower unit."""
    units, scores = found
    for rank in range(units.shape[1]):
        held = scores[row, rank]
        if units[row, rank] < 0 or score < held or (score == held and unit < units[row, rank]):
            scores[row, rank], score = score, held
            units[row, rank], unit = unit, units[row, rank]
            if unit < 0:
                break


@inlined
def kth_scores(lanes: int, scratch: Scratch, found: Any) -> Any:
    """The exact score of each of these lanes' last unit so far."""
    scores = found[1]
    store(scratch.lows, 0, splat(scratch.lows, np.inf))
    while lanes:
        lane = lowest_lane(lanes)
        lanes &= lanes - 1
        scratch.lows[0, lane] = scores[scratch.rows[0, lane], scores.shape[1] - 1]
    return load(scratch.lows, 0)


@inlined
def forget(step: int, scores: Any) -> None:
    for row in range(0, len(scores), step):
        for rank in range(scores.shape[1]):
            scores[row, rank] = np.nan


@inlined
def measure(rows: Any, codebook: Any, ruler: MetricParams, has_missing: bool, step: int, found: Any) -> None:
    """Give one row in `step` its distances. Since `forget`, only settled rows have got scores."""
    units, scores = found
    for row in range(0, len(rows), step):
        if units[row, 0] < 0:
            continue
        present = share_present(rows, row, ruler.shares) if has_missing else 1.0
        for rank in range(units.shape[1]):
            score = scores[row, rank]
            if np.isnan(score):
                score = exact_score(rows, row, codebook, units[row, rank], ruler)
            scores[row, rank] = as_distance(score, present, ruler.metric)
