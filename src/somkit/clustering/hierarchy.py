"""Agglomerative clustering of the units: Ward's, average linkage, and FlowSOM's consensus."""

from functools import cache, cached_property, partial

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist, squareform

from ..engine.block_space import BlockSpace
from ..engine.search import Search
from ..engine.source import Source
from ..types import Floats, Indices
from .rows import group_means
from .sample import MOST_CELLS, are_handfuls, pooled

# Those of FlowSOM (Van Gassen et al. 2015).
_N_RESAMPLES, _RESAMPLED_SHARE = 100, 0.9
_SCIPY_METRICS = {"manhattan": "cityblock", "cosine": "euclidean"}


class _Tree:
    """A linkage matrix, and the leaf that each of its observations is. It remembers its cuts."""

    def __init__(self, matrix: Floats, leaves: Indices) -> None:
        self.matrix, self.leaves = matrix, leaves
        self.cut = cache(partial(fcluster, matrix, criterion="maxclust"))


class Hierarchy:
    """A tree whose leaves are the units that have rows, each at the mean of its rows and weighed by them.

    Attributes
    ----------
    leaves : the leaf of each unit; for a unit with no rows, the nearest one
    """

    def __init__(self, search: Search, means: Floats, hits: Indices, masses: Floats, method: str) -> None:
        used, self._method = np.flatnonzero(masses), method if method in ("average", "consensus") else "ward"
        pools = pooled(search, used)
        self._hits, self._masses = np.bincount(pools, hits[used]), np.bincount(pools, masses[used])
        means = search.space.normalize_units(group_means(means[used], pools, masses[used]))
        self.leaves = Search(means, search.space).predict(Source(search.codebook)).clip(0)
        self.leaves[used] = pools
        if isinstance(space := search.space, BlockSpace):
            apart = np.nan_to_num(space.pairwise(means, means))
            self._distances = squareform(squareform(apart, checks=False))
            return
        metric = "euclidean" if self._method == "ward" else search.space.metric
        self._distances = squareform(pdist(means * search.space.scale, _SCIPY_METRICS.get(metric, metric)))

    def cut(self, n_clusters: int) -> Indices:
        """The cluster of each unit. There are fewer than asked for only if the leaves do not suffice."""
        if min(n_clusters, len(self._masses)) == 1:
            return np.zeros(len(self.leaves), np.intp)
        return self._cut(self._tree_for(n_clusters), n_clusters)[self.leaves]

    def tree(self, n_clusters: int) -> tuple[Floats, Indices]:
        """The linkage matrix that `cut` cuts, and the place of each unit among its leaves."""
        if len(self._masses) < 2:
            raise ValueError("All the rows lie on one unit, so there is no tree.")
        tree = self._tree_for(n_clusters)
        return tree.matrix, np.searchsorted(tree.leaves, self.leaves)

    def _tree_for(self, n_clusters: int) -> _Tree:
        if self._method != "consensus":
            return self._tree
        # Monti et al. (2003): how often two leaves are parted, of the resamples that hold both.
        parted, met = np.zeros((2, *self._distances.shape))
        for tree in self._resampled_trees:
            labels, present = self._cut(tree, n_clusters), np.bincount(tree.leaves, minlength=len(met)) > 0
            met += (both := present[:, None] & present)
            parted += both & (labels[:, None] != labels)
        ties = 1e-6 * self._distances / (self._distances.max() or 1)
        return _Tree(linkage(squareform(parted / met.clip(1) + ties), "average"), np.arange(len(met)))

    @cached_property
    def _weights(self) -> Indices:
        """How many times each leaf counts."""
        return np.ceil(2 * self._masses / self._masses.mean()).astype(np.intp)

    @cached_property
    def _tree(self) -> _Tree:
        leaves = np.arange(len(self._masses)).repeat(self._weights)  # SciPy takes no weights
        return _Tree(
            linkage(squareform(self._distances[leaves][:, leaves], checks=False), self._method), leaves
        )

    @cached_property
    def _resampled_trees(self) -> list[_Tree]:
        rng, n, trees = np.random.default_rng(0), len(self._masses), list[_Tree]()
        drawn = np.array([rng.permutation(n)[: round(_RESAMPLED_SHARE * n)] for _ in range(_N_RESAMPLES)])
        for some in np.array_split(drawn, 1 + _N_RESAMPLES * n**2 // (2 * MOST_CELLS)):
            distances = np.array([self._distances[leaves][:, leaves] for leaves in some])
            trees += map(_Tree, average_linkages(distances, self._weights[some]), some, strict=True)
        return trees

    def _cut(self, tree: _Tree, n_clusters: int) -> Indices:
        """Each leaf's cluster. Those of outliers are not counted, and go with the nearest leaf of another."""
        for count in [*range(n_clusters, len(self._masses)), n_clusters]:
            labels = np.zeros(len(self._masses), np.intp)
            labels[tree.leaves] = tree.cut(count)
            counted = ~are_handfuls(
                np.bincount(labels, self._hits), np.bincount(labels, self._masses), n_clusters
            )
            if np.count_nonzero(counted[1:]) >= n_clusters:
                break
        else:
            counted[:] = True
        kept = counted[labels] & (labels > 0)
        labels[~kept] = labels[kept][self._distances[~kept][:, kept].argmin(axis=1)]
        return np.unique(labels, return_inverse=True)[1]


def average_linkages(distances: Floats, weights: Indices) -> Floats:
    """The linkage matrix of each of a stack of `distances`, which are overwritten, with weighted leaves.

    All the trees take each step together. SciPy grows one at a time and takes no weights, and is then many
    times slower.
    """
    (n_trees, n), trees = weights.shape, np.arange(len(weights))
    distances[:, range(n), range(n)] = np.inf
    nearest, reach = distances.argmin(axis=2), distances.min(axis=2)
    names, sizes = np.tile(np.arange(n), (n_trees, 1)), np.ones_like(weights)
    weights, matrices = weights.copy(), np.empty((n_trees, n - 1, 4))
    for step in range(n - 1):
        first = reach.argmin(axis=1)
        second = nearest[trees, first]
        kept, gone = (trees, first), (trees, second)
        weights[kept] += weights[gone]
        sizes[kept] += sizes[gone]
        matrices[:, step] = np.transpose([names[kept], names[gone], reach[kept], sizes[kept]])
        share = (weights[gone] / weights[kept])[:, None]
        distances[kept] = distances[trees, :, first] = (1 - share) * distances[kept] + share * distances[gone]
        distances[trees, :, second] = reach[gone] = np.inf
        names[kept], nearest[gone] = n + step, -1
        # A mean is no less than the lesser of its terms, so no other cluster's nearest changes.
        stale = np.nonzero((nearest == first[:, None]) | (nearest == second[:, None]))
        nearest[stale] = distances[stale].argmin(axis=1)
        reach[stale] = distances[*stale, nearest[stale]]
    return matrices
