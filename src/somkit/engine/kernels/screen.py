"""Fast float32 scores of a tile of rows against panels of six units.

A score is the distance, squared for the Euclidean and cosine metrics. It is only a screen: it comes
with a bound on its rounding error, and whatever lies within that bound is settled in float64.
"""

from typing import Any

import numpy as np

from .exact import CHEBYSHEV, COSINE
from .jit import called, inlined
from .memory import address, load, load_panel, store
from .tile import CELLS, LENGTHS, LIMIT, LOW, PIECE
from .vector import LANES, PANEL, absolute, add, fma, lanes_at_most, maximum, minimum, multiply, splat

# Twice float32's unit roundoff, since two scores are compared, and a little more.
_ROUNDOFF = 2.1 * 2.0**-24


def relative_error(n_terms: int) -> float:
    """Bounds the rounding of two sums of `n_terms`, with that of their inputs and their last steps."""
    return _ROUNDOFF * (n_terms + 6)


@called
def scan(tile: Any, n_features: int, metric: int, layout: Any, first: int, stop: int, kept: Any) -> Any:
    """Score the panels from `first` to `stop`, and lower the buffer's LOW to their least score.

    Those where a lane scores within the buffer's LIMIT are `kept`, as scores and numbers; returns
    how many. Each kind of sum has a loop of its own, so that its sums stay in registers.
    """
    buffer, live, n_live, has_gaps = tile
    (weights, squares, bases), (scores, panels) = layout, kept
    n_kept, size = np.intp(0), n_features * PANEL
    zero = splat(buffer, 0.0)
    zeros = (zero, zero, zero, zero, zero, zero)
    if metric <= COSINE and not has_gaps and n_features <= PIECE:
        for panel in range(first, stop):
            sums = add(load(buffer, LENGTHS), load_panel(bases, 2 * panel * PANEL))
            sums = _add_products(sums, buffer, np.intp(CELLS), weights, panel * size, n_features)
            n_kept += _keep(sums, buffer, panel, n_kept, scores, panels)
    elif metric <= COSINE:
        for panel in range(first, stop):
            # With gaps, |w|^2 is a sum over the cells that are present, which is one more dot product.
            sums = add(load(buffer, LENGTHS), load_panel(bases, (2 * panel + has_gaps) * PANEL))
            for start in range(0, n_live, PIECE):
                piece = zeros
                for term in range(start, min(start + PIECE, n_live)):
                    unit = load_panel(weights, panel * size + live[term])
                    piece = fma(load(buffer, CELLS + term * LANES), unit, piece)
                sums = add(sums, piece)
            for start in range(0, n_features * has_gaps, PIECE):
                cells, at = CELLS + (n_features + start) * LANES, panel * size + start * PANEL
                sums = add(
                    sums, _add_products(zeros, buffer, cells, squares, at, min(PIECE, n_features - start))
                )
            n_kept += _keep(sums, buffer, panel, n_kept, scores, panels)
    else:
        for panel in range(first, stop):
            sums = add(zero, load_panel(bases, (2 * panel + 1) * PANEL))
            for feature in range(n_features):
                half = splat(buffer, 0.5)  # the weights are -2 w
                if has_gaps:
                    half = multiply(half, load(buffer, CELLS + (n_features + feature) * LANES))
                unit = load_panel(weights, panel * size + feature * PANEL)
                gaps = absolute(fma(half, unit, load(buffer, CELLS + feature * LANES)))
                sums = maximum(sums, gaps) if metric == CHEBYSHEV else add(sums, gaps)
            n_kept += _keep(sums, buffer, panel, n_kept, scores, panels)
    return n_kept


@inlined
def _add_products(sums: Any, buffer: Any, cells: Any, weights: Any, at: int, count: int) -> Any:
    x, unit = address(buffer, cells), address(weights, at)
    for _ in range(count):
        sums = fma(load(x, 0), load_panel(unit, 0), sums)
        x, unit = address(x, LANES), address(unit, PANEL)
    return sums


@inlined
def _keep(sums: Any, buffer: Any, panel: int, slot: Any, scores: Any, panels: Any) -> bool:
    """Write a panel to `slot`, and say whether to keep it: a branch here could not be predicted."""
    store(scores, slot * PANEL * LANES, sums)
    panels[slot] = panel
    best = minimum(minimum(minimum(sums[0], sums[1]), minimum(sums[2], sums[3])), minimum(sums[4], sums[5]))
    store(buffer, LOW, minimum(best, load(buffer, LOW)))
    return lanes_at_most(best, load(buffer, LIMIT)) != 0
