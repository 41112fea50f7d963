"""The rows from which clusters are found."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from ..engine.copies import distinct_rows
from ..engine.search import Search
from ..engine.source import Source
from ..linalg import principal_axes
from ..sampling import stratified
from ..types import Floats, Indices, Mask
from .neighbors import Neighbors, unrounded
from .rows import Placed, PlacedRows, group_means

MOST_ROWS = 10_000
MOST_UNITS = 500  # as many as the default map for that many rows has
MOST_CELLS = 1 << 21  # of a working array
MOST_ROUNDS = 30
ROWS_FOR_A_MEDIAN = 1000
NEGLIGIBLE_GAIN = 1e-5  # of a round, as a share of the sum of squares
_MOST_AXES = 64


@dataclass(frozen=True)
class Sample:
    """Rows that stand for a table. Copies of a row are one heavier row.

    Attributes
    ----------
    weights : how much each row counts
    sizes : how many rows of the table each stands for
    one_hot : which features are categories
    """

    rows: PlacedRows
    weights: Floats
    sizes: Floats
    one_hot: Mask

    @classmethod
    def of(cls, table: Placed, one_hot: Mask, most_rows: int | None = None) -> Sample:
        rows, weights = table.drawn(most_rows or MOST_ROWS)
        sample = cls(rows, weights, np.full(len(rows), len(table) / len(rows)), one_hot)
        # On a coarse lattice, such as ages alone, rows coincide by chance and each is evidence of its own.
        if np.log1p(np.ptp(sample.values, axis=0) / sample.steps).sum() <= np.log(len(rows)):
            return sample
        firsts, places = distinct_rows(sample.given)
        if len(firsts) == len(rows):
            return sample
        return cls(
            rows.take(firsts), np.bincount(places, weights), np.bincount(places, sample.sizes), one_hot
        )

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def given(self) -> Floats:
        """The rows as the map sees them, with their missing cells."""
        return self.rows.search.space.normalize(self.rows.source.all_rows())

    @cached_property
    def values(self) -> Floats:
        return self.rows.all_completed()

    @cached_property
    def points(self) -> Floats:
        return self.rows.as_points(self.values)

    @cached_property
    def leading(self) -> Floats:
        """`points` or, of long rows, their first principal components, which span k-means' centres."""
        return self._reduced(self.points)

    @cached_property
    def smooth(self) -> Floats:
        """`points` with the steps of rounded columns filled in."""
        # Where the table only repeats a few rows, each of those is a cluster, so the steps stay.
        spread = 1 if self.copies.max() >= handful(self.sizes.sum()) else 0.01
        return self.rows.as_points(self.values + spread * unrounded(self.values, self.steps, self.one_hot))

    @cached_property
    def neighbors(self) -> Neighbors:
        """Among the `smooth` points, which for long rows are reduced as `leading` is."""
        return Neighbors.of(self._reduced(self.smooth), self.rows.source.n_jobs)

    @cached_property
    def copies(self) -> Indices:
        """A number for each row, which only its copies share."""
        return distinct_rows(self.values)[1]

    @cached_property
    def measured(self) -> Indices:
        """The features that are no categories. Of very many, those with most part in the leading axes."""
        features = np.flatnonzero(~self.one_hot)
        if len(features) <= 4 * _MOST_AXES:
            return features
        shared = np.square((self.leading - self.leading.mean(axis=0)).T @ self.points).sum(axis=0)
        return np.sort(features[np.argsort(-shared[features])[: 4 * _MOST_AXES]])

    def _reduced(self, points: Floats) -> Floats:
        return points if points.shape[1] <= 2 * _MOST_AXES else points @ self._axes.T

    @cached_property
    def _axes(self) -> Floats:
        centred = (self.points - np.average(self.points, 0, self.weights)) * np.sqrt(self.weights)[:, None]
        return principal_axes(centred, _MOST_AXES)[1]

    @cached_property
    def steps(self) -> Floats:
        """The least difference between two values of each feature; infinite where there is only one."""
        differences = np.diff(np.sort(self.given, axis=0).astype(np.float64), axis=0)
        return differences.min(axis=0, initial=np.inf, where=differences > 0)


@dataclass(frozen=True)
class Subsample:
    """All the rows of a sample or some of them, at rising `places`. It shares the sample's arrays."""

    sample: Sample
    places: Indices

    def __len__(self) -> int:
        return len(self.places)

    @cached_property
    def weights(self) -> Floats:
        return self.sample.weights[self.places]

    @cached_property
    def sizes(self) -> Floats:
        return self.sample.sizes[self.places] * len(self.sample) / len(self)

    @cached_property
    def winners(self) -> Indices:
        return self.sample.rows.winners[self.places]

    @cached_property
    def units(self) -> Indices:
        """Each row's winner, numbered from 0 without a break. On a large map, near units are pooled."""
        units, places = np.unique(self.winners, return_inverse=True)
        return pooled(self.sample.rows.search, units)[places]

    def means(
        self,
        values: Floats,
        labels: Indices,
        weights: Floats | None = None,
        of: Indices | slice = slice(None),
    ) -> Floats:
        """`group_means` of these rows or `of` others of them. `values` are those of the whole sample."""
        return group_means(values, labels, self.weights if weights is None else weights, self.places[of])

    def explained_variance(self, labels: Indices) -> float:
        """The share of the rows' variance that lies between the means of these clusters."""
        between = np.square(self.means(self.sample.points, labels) - self._mean).sum(axis=1)
        return float(np.bincount(labels, self.weights) @ between / self._sum_of_squares)

    @cached_property
    def _mean(self) -> Floats:
        return self.means(self.sample.points, np.zeros(len(self), np.intp))[0]

    @cached_property
    def _sum_of_squares(self) -> float:
        return self.weights @ cdist(self.sample.points, [self._mean], "sqeuclidean")[self.places, 0] or 1.0


def pooled(search: Search, units: Indices) -> Indices:
    """Each of these units' pool, numbered from 0. There are at most `MOST_UNITS` pools of near units."""
    if len(units) <= MOST_UNITS:
        return np.arange(len(units))
    vectors, n_far = search.codebook[units], MOST_UNITS // 10
    seats = vectors[stratified(len(units), MOST_UNITS - n_far)]
    # The units that those seats serve worst get their own, so that no rare group is lost.
    far = np.argsort(Search(seats, search.space).winners(Source(vectors))[1][:, 0])[-n_far:]
    pools = Search(np.vstack([seats, vectors[far]]), search.space).predict(Source(vectors))
    return np.unique(pools, return_inverse=True)[1]


def handful(n_rows: float) -> float:
    """How many rows are only a few, in a table of this length."""
    return np.ceil(np.log(n_rows))


def are_handfuls(n_rows: Floats, masses: Floats, n_clusters: int) -> Mask:
    """Which parts of a table are outliers: a few distinct rows, with under a tenth of an equal share."""
    return (n_rows <= handful(n_rows.sum())) & (10 * n_clusters * masses < masses.sum())
