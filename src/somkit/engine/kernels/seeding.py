"""Finds pivots in a sample of rows: seeds for as long as one more pays, then the mean of each one's rows.

The sample comes scaled and transposed, (features, rows) in float32, so every loop runs along the rows.
"""

from typing import Any

import numpy as np

from .jit import kernel

_WITNESSES = 256
_PATIENCE = 8


@kernel
def seed(columns: Any, most: int, price: float, waste: float, work: Any, homes: Any) -> tuple[int, float]:
    """Give each row a seed in `homes`; return how many seeds cost least, and that cost.

    Costs are shares of the units: each seed costs `price`, and a row the units that can win for it.
    Since units lie where rows do, the sample's first rows stand in for them. Each seed also leaves lanes
    empty, `waste` for each row. `work` is (4, rows).
    """
    n_features, n_rows = columns.shape
    gaps, nearest, shares, seeds = work[0], work[1], work[2], work[3]
    n_witnesses = min(n_rows, _WITNESSES)
    row, best, least_cost = 0, 0, np.inf
    for count in range(most):
        for other in range(n_rows):
            gaps[other] = 0
        for feature in range(n_features):
            column, value = columns[feature], columns[feature, row]
            for other in range(n_rows):
                gap = column[other] - value
                gaps[other] += np.float32(0) if np.isnan(gap) else gap * gap
        for other in range(n_rows):
            if count == 0 or gaps[other] < nearest[other]:
                # Units can win within twice a row's distance R from the middle of its group. Between
                # two rows, which each stray by R, those squares read 6 R^2 and 2 R^2.
                nearest[other], reach, within = gaps[other], np.float32(3) * gaps[other], np.int32(0)
                for witness in range(n_witnesses):
                    within = np.int32(within + np.int32(gaps[witness] <= reach))
                shares[other], seeds[other] = within / n_witnesses, count
        cost, total, weight = price * (count + 1), 0.0, (1 + waste * count) / n_rows
        for other in range(n_rows):
            cost += shares[other] * weight
            total += np.float64(nearest[other]) ** 2
        if cost < least_cost:
            best, least_cost = count + 1, cost
            for other in range(n_rows):
                homes[other] = seeds[other]
        if count >= best + _PATIENCE or not total > 0:
            break
        # The fourth power of the distance finds a group with no seed, and is not yet ruled by outliers.
        row, left = 0, (count + 1) * 0.618034 % 1 * total
        while row < n_rows - 1 and (left := left - np.float64(nearest[row]) ** 2) > 0:
            row += 1
    return best, least_cost


@kernel
def centre(columns: Any, homes: Any, means: Any, counts: Any, squares: Any) -> None:
    """Fill the zeroed `means`, (features, seeds), and `squares` with each row's squared distance from its."""
    for feature in range(len(columns)):
        column, mean = columns[feature], means[feature]
        for home in range(len(counts)):
            counts[home] = 0
        for row in range(len(column)):
            if not np.isnan(column[row]):
                mean[homes[row]] += column[row]
                counts[homes[row]] += 1
        for home in range(len(counts)):
            mean[home] /= max(counts[home], 1)
        for row in range(len(column)):
            gap = column[row] - mean[homes[row]]
            squares[row] += 0 if np.isnan(gap) else gap * gap
