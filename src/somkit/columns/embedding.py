"""Coordinates from dissimilarities alone, by landmark MDS (de Silva and Tenenbaum 2004)."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..extras import needing
from ..types import Floats, Indices, State

PRECOMPUTED = "precomputed"
_MOST_AXES = 128
_SERIES_AT_ONCE = 256  # so that Ctrl-C gets through


def embeds(metric: object) -> bool:
    """Whether a map of this metric is trained on an `Embedding`."""
    return isinstance(metric, str) and (metric == PRECOMPUTED or metric.partition(":")[0] == "dtw")


@dataclass(frozen=True, eq=False)
class Embedding:
    """Places a row by its dissimilarities from a few landmarks, so that straight distances come near those.

    The last coordinate is how far the row lies off the other axes, by which an unusual row still stands out.

    Attributes
    ----------
    metric : "precomputed", "dtw", or "dtw:10" with the most steps by which two series may be shifted
    landmarks : their places among the columns, or under "dtw" the series themselves
    mean_squares : each landmark's mean squared dissimilarity from the others
    projection : (n_landmarks, n_axes - 1)
    points : the coordinates of the rows that stand for any point: all training rows, or the `series`
    series : under "dtw", those of the medoids
    medoids : the number of the training row that stands for each unit
    names : what to call those rows
    """

    metric: str
    landmarks: np.ndarray
    mean_squares: Floats
    projection: Floats
    points: Floats | None = None
    series: Floats | None = None
    medoids: Indices | None = None
    names: list[str] | None = None

    @classmethod
    def learn(cls, metric: str, landmarks: np.ndarray, between: Floats) -> Self:
        """Classical scaling of the dissimilarities `between` the landmarks."""
        squares = between**2
        means = squares.mean(axis=0)
        sizes, axes = np.linalg.eigh((means + means[:, None] - means.mean() - squares) / 2)
        kept = np.flatnonzero(sizes > 1e-9 * max(sizes[-1], 1e-290))[::-1][:_MOST_AXES]
        return cls(metric, landmarks, means, axes[:, kept] / np.sqrt(sizes[kept]))

    @property
    def n_axes(self) -> int:
        return self.projection.shape[1] + 1

    def forward(self, rows: NDArray[np.floating]) -> Floats:
        """The coordinates of rows; NaN for one that has no value."""
        if self.metric == PRECOMPUTED:
            apart = np.asarray(rows[:, self.landmarks], np.float64)
            if (~((apart >= 0) & (apart < np.inf)).all(axis=1) & ~np.isnan(rows).all(axis=1)).any():
                raise ValueError("Precomputed dissimilarities cannot be missing, negative or infinite.")
        else:
            apart = warping_distances(rows, self.landmarks, self.metric)
        squares = apart**2
        points = (self.mean_squares - squares) @ self.projection / 2
        length = squares.mean(axis=1) - self.mean_squares.mean() / 2
        off = length - (points * points).sum(axis=1)
        return np.column_stack([points, np.sqrt(off * (off > 1e-9 * length) + 0.0)])

    def inverse(self, points: Floats) -> Floats:
        """Points as rows: their distances from the training rows, or the nearest of the medoids' series."""
        from scipy.spatial.distance import cdist

        distances = cdist(points, self.points)
        return distances if self.series is None else self.series[distances.argmin(axis=1)]

    def nearest_medoid(self, point: Floats) -> str:
        """The name of the medoid that lies nearest to a point."""
        assert self.points is not None and self.names is not None
        points = self.points[self.medoids] if self.series is None else self.points
        return self.names[int(np.square(points - point).sum(axis=1).argmin())]

    def to_state(self) -> State:
        return {part.name: getattr(self, part.name) for part in fields(self)}


def warping_distances(rows: NDArray[np.floating], others: NDArray[np.floating], metric: str) -> Floats:
    """The DTW distance (Sakoe and Chiba 1978) of each row from each other one. Missing cells are skipped."""
    with needing("dtw", "The dtw metric"):
        from dtaidistance import dtw
    _, colon, shift = metric.partition(":")
    if colon and not shift.isdecimal():
        raise ValueError(
            f"After dtw: comes the most steps that series may shift, as in dtw:10, not {shift!r}."
        )
    if np.isinf(rows).any():
        raise ValueError("A series holds infinity. Use NaN for a missing value.")
    series, ends = ([np.array(row[~np.isnan(row)], np.float64) for row in some] for some in (rows, others))
    distances, usable = np.full((len(rows), len(ends)), np.nan), np.flatnonzero(list(map(len, series)))
    for start in range(0, len(usable), _SERIES_AT_ONCE):
        some = usable[start : start + _SERIES_AT_ONCE]
        found = dtw.distance_matrix_fast(
            [*(series[row] for row in some), *ends],
            block=((0, len(some)), (len(some), len(some) + len(ends))),
            compact=True,
            window=int(shift) + 1 if shift else None,
        )
        distances[some] = np.reshape(found, (len(some), len(ends)))
    return distances
