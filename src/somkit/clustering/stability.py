"""How sure a clustering is: its stability over resamples, and other numbers of clusters beside it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isqrt

import numpy as np
import pandas as pd

from ..engine import threads
from ..engine.block_space import BlockSpace
from ..sampling import stratified
from ..types import Floats, Indices
from .groups import Groups
from .methods import Clusterer, labels_of
from .neighbors import RESAMPLED_SHARE
from .rows import TINY, PlacedRows, group_means
from .sample import MOST_CELLS, Sample, Subsample

COUNTS = range(2, 13)
SHAKY = 0.75  # Hennig's (2007) bound for a stable cluster
_N_RESAMPLES = 4


@dataclass(frozen=True)
class Stability:
    """How well the clusters come back when they are found again from 80% of the rows. 1 is exactly.

    Attributes
    ----------
    overall : the mean adjusted Rand index between the clusters and those of a resample
    by_cluster : for each cluster, the mean Jaccard index of its best match in a resample (Hennig 2007)
    """

    overall: float
    by_cluster: Floats

    @property
    def shaky(self) -> list[int]:
        """The clusters that often do not come back."""
        return np.flatnonzero(self.by_cluster < SHAKY).tolist()


@dataclass(frozen=True)
class Comparison:
    """Clusterings of one table with different numbers of clusters.

    Attributes
    ----------
    table : indexed by `n_clusters`, with `explained_variance`, `silhouette` and `stability`
    partitions : for each number, the rule that labels rows
    """

    table: pd.DataFrame
    partitions: dict[int, Groups]

    def most_stable(self, count: int = 3) -> list[int]:
        """The numbers of clusters that hold best over resamples, in rising order."""
        return sorted(self.table["stability"].nlargest(count).index)

    def labels(self, rows: PlacedRows) -> Indices:
        """(n_partitions, n_rows): what each predicts. Some rows at a time are scaled once, for them all."""
        found, n_features = np.empty((len(self.partitions), len(rows)), np.intp), rows.source.n_features
        for places in np.array_split(np.arange(len(rows)), 1 + len(rows) * n_features // MOST_CELLS):
            ones = np.ones(len(places))
            some = Sample(rows.take(places), ones, ones, np.zeros(n_features, bool))
            for own, groups in zip(found, self.partitions.values(), strict=True):
                own[places] = labels_of(groups, some)
        return found


def stability_of(clusterer: Clusterer, groups: Groups, n_clusters: int | None) -> Stability:
    """That of `groups`, which `clusterer` found when asked for `n_clusters`."""
    labels, resampled = labels_of(groups, clusterer.sample), _resampled(clusterer, {n_clusters: groups})
    return _agreement(clusterer.sample, labels, groups.n_clusters, resampled[:, 0])


def compare(clusterer: Clusterer, counts: Sequence[int] = COUNTS) -> Comparison:
    """Numbers of clusters that the distinct rows do not suffice for are left out."""
    sample, partitions = clusterer.sample, _partitions(clusterer, counts)
    labels = np.array([clusterer.labels(count) for count in partitions], np.intp)
    resampled = _resampled(clusterer, dict(partitions.items()))
    figures = {
        "explained_variance": [clusterer.rows.explained_variance(own) for own in labels],
        "silhouette": _silhouettes(sample, labels),
        "stability": [
            _agreement(sample, labels[i], k, resampled[:, i]).overall for i, k in enumerate(partitions)
        ],
    }
    return Comparison(
        pd.DataFrame(figures, pd.Index(list(partitions), int, name="n_clusters"), dtype=float), partitions
    )


def best_by_silhouette(clusterer: Clusterer) -> int:
    partitions = _partitions(clusterer, COUNTS)
    labels = np.array([clusterer.labels(count) for count in partitions], np.intp)
    return list(partitions)[int(np.argmax(_silhouettes(clusterer.sample, labels)))] if partitions else 1


def jaccard(table: Floats) -> Floats:
    """From a cross table: for each pair of clusters, the rows in both over those in either."""
    return table / (table.sum(axis=0) + table.sum(axis=1)[:, None] - table).clip(TINY)


def _partitions(clusterer: Clusterer, counts: Sequence[int]) -> dict[int, Groups]:
    return {k: groups for k in counts if (groups := clusterer.groups(k)).n_clusters == k}


def _resampled(clusterer: Clusterer, found: Mapping[int | None, Groups]) -> Indices:
    """The labels of all the sample's rows, by resample and by the number of clusters that was asked for.

    The map stays as it is. So does the choice of k-means, where "auto" has used nothing else.
    """
    sample = clusterer.sample

    def once(seed: int) -> list[list[Indices]]:
        if seed not in clusterer.resamples:
            drawn = np.random.default_rng(seed).permutation(len(sample))
            rows = Subsample(sample, np.sort(drawn[: round(RESAMPLED_SHARE * len(sample))]))
            methods = clusterer.method, "kmeans"
            clusterer.resamples[seed] = [Clusterer(rows, method, clusterer.min_size) for method in methods]
        same, plain = clusterer.resamples[seed]
        again = [
            plain.labels(groups.n_clusters)
            if same.method == "auto" and len(groups.regions) == 1
            else same.labels(count)
            for count, groups in found.items()
        ]
        return [again]

    return np.array(threads.total(once, _N_RESAMPLES, sample.rows.source.n_jobs), np.intp)


def _agreement(sample: Sample, labels: Indices, n_clusters: int, resampled: Indices) -> Stability:
    tables = [_crosstab(labels, other, sample.weights, n_clusters) for other in resampled]
    matches = [jaccard(table).max(axis=1) for table in tables]
    return Stability(float(np.mean(list(map(_adjusted_rand, tables)))), np.mean(matches, axis=0))


def _crosstab(first: Indices, second: Indices, weights: Floats, n_first: int) -> Floats:
    width = second.max() + 1
    return np.bincount(first * width + second, weights, n_first * width).reshape(n_first, width)


def _adjusted_rand(table: Floats) -> float:
    """Hubert and Arabie's (1985), from shares of pairs, since scikit-learn's takes no weights."""
    both, first, second = (
        np.square(part / table.sum()).sum() for part in (table, table.sum(1), table.sum(0))
    )
    room = (first + second) / 2 - first * second
    return float((both - first * second) / room) if room > 1e-12 else 1.0


def _silhouettes(sample: Sample, labellings: Indices) -> list[float]:
    """Rousseeuw's (1987) mean silhouette of each labelling, on rows drawn by their weight.

    scikit-learn's takes ten times as long, even on distances that are given.
    """
    rows = np.unique(stratified(len(sample), isqrt(MOST_CELLS), weights=sample.weights))
    if isinstance(space := sample.rows.search.space, BlockSpace):
        distances = np.nan_to_num(space.pairwise(sample.values[rows], sample.values[rows]))
    else:
        squares = np.square(points := sample.points[rows]).sum(axis=1)
        distances = np.sqrt((squares[:, None] + squares - 2 * points @ points.T).clip(0))
    np.fill_diagonal(distances, 0)

    def mean(labels: Indices) -> float:
        sizes, each = np.bincount(labels), np.arange(len(labels))
        apart = group_means(distances, labels, np.ones(len(labels))).T
        within = apart[each, labels] * sizes[labels] / (sizes[labels] - 1).clip(1)
        apart[each, labels] = np.inf
        other = apart.min(axis=1)
        return float(np.mean((sizes[labels] > 1) * (other - within) / np.maximum(other, within).clip(TINY)))

    renumbered = (np.unique(own[rows], return_inverse=True)[1] for own in labellings)
    return [mean(own) if own.any() else 0.0 for own in renumbered]
