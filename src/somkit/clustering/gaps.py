"""Empty ground between rows. Evidence is minus the log of a chance, in multiples of log(rows)."""

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from ..sampling import stratified
from ..types import Floats, Indices, Mask
from .sample import ROWS_FOR_A_MEDIAN

# The evidence that an island and a gap need. Above 1, one lump is expected to have none.
_ISLAND, CLEAR_GAP = 1.5, 2.5


def islands(near: Indices, lengths: Floats, dimension: float) -> Indices:
    """For a row in a small group that lies far from all other rows, the group's first row; else -1.

    If rows lay at random, the chance that the m nearest of one were all within a share s of the way to the
    next would be s ** (m * dimension). They span m dimensions at most.
    """
    sizes = np.arange(3, near.shape[1])
    usual = np.median(lengths[stratified(len(near), ROWS_FOR_A_MEDIAN)], axis=0)
    factors = len(near) ** (_ISLAND / np.minimum(dimension, sizes - 1) / (sizes - 1))
    are_far = lengths[:, 3:] > np.maximum(lengths, usual)[:, 2:-1] * factors
    names = np.full(len(near), -1)
    for size in sizes[are_far.any(axis=0)][::-1]:
        groups = np.sort(near[are_far[:, size - 3], :size])
        for group in np.unique(groups, axis=0):
            if np.isin(near[group, :size], group).all():
                names[group] = group[0]
    return names


def widest_gaps(distances: Floats, sizes: Indices, count: int) -> list[Mask]:
    """The branches of the single-linkage tree that have the most rows behind the widest gaps."""
    members, totals, branches = [[node] for node in range(len(sizes))], sizes.tolist(), []
    for first, second, gap, _ in linkage(squareform(distances, checks=False), "single").tolist():
        lesser, greater = sorted((int(first), int(second)), key=totals.__getitem__)
        members.append(members[lesser] + members[greater])
        totals.append(totals[lesser] + totals[greater])
        if totals[lesser] > 2:
            branches.append((gap**2 * totals[lesser], lesser))
    return [np.bincount(members[branch], minlength=len(sizes)) > 0 for _, branch in sorted(branches)[-count:]]


def gap_evidence(first: Floats, second: Floats, n_rows: int) -> float:
    """How surely two sides are parted, given how much farther each row is from the other than from its own.

    If rows lay evenly, the chance that the m nearest to the other side all missed the gap would be
    (1 - gap / the m-th margin) ** (m - 1). A gap that many rows line on both sides is the surest.
    """
    if (gap := min(first.min(), second.min())) <= 0:
        return 0.0
    sides = (np.arange(len(side)) * -np.log(1.001 - gap / np.sort(side)) for side in (first, second))
    return float(min(side.max() for side in sides) / np.log(n_rows))


def are_apart(first: Floats, second: Floats) -> bool:
    """Whether two sets of rows lie three deviations each from a point between them, with no row across it.

    With many columns a row's nearest rows are far off, and links miss the gap around a small group. It shows
    along the one direction that parts the means (the diagonal form of Fisher's discriminant).
    """
    sides = [side - side.mean(axis=0) for side in (first, second)]
    variances = sum(np.square(side).sum(axis=0) for side in sides) / (len(first) + len(second))
    precisions = 1 / np.where(variances > 0, variances, np.inf)
    step = second.mean(axis=0) - first.mean(axis=0)
    near, far = (side @ (precisions * step) for side in sides)
    # Any two sets differ a little by chance in each column.
    distance = precisions @ (step**2 - sum(side.var(axis=0, ddof=1) / len(side) for side in sides))
    return bool(distance > max(6 * max(near.std(ddof=1), far.std(ddof=1)), near.max() - far.min()))
