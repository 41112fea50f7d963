"""Clusters on a self-organizing map, as a scikit-learn estimator."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import ClusterMixin, clone
from sklearn.frozen import FrozenEstimator

from .. import checks
from ..clustering import edits
from ..clustering.clusters import Clusters
from ..clustering.edits import Edits, Key
from ..clustering.finding import clusterer_for, find_clusters
from ..clustering.limits import Limits, assign
from ..clustering.methods import METHODS
from ..clustering.rows import Column, Placed
from ..clustering.stability import COUNTS, Comparison, Stability, compare
from ..columns.chunked import looked_up
from ..data.dataset import Data, Labels, Weights
from ..engine.source import Source
from ..engine.threads import serial_blas
from ..types import Floats, Indices, State
from .on_map import OnMap
from .row_by_row import row_by_row, shaped
from .som import SOM


class SOMClustering(ClusterMixin, OnMap):
    """Divides a table's rows into clusters, and draws them on a map.

    `X` is anything that `SOM` takes. A row with no usable value gets the label -1 and counts in no size.

    Parameters
    ----------
    n_clusters : int or "auto"
        With the methods "auto" and "density", "auto" cuts at every natural border, which can leave one
        cluster. With the others it takes the number from 2 to 12 with the best silhouette. It adds as many
        clusters as `max_size` calls for.
    method : "auto", "density", "kmeans", "ward", "average" or "consensus"
        A natural border is a zone where few rows lie between many. "auto" cuts at clear ones and divides
        the rest by k-means. "density" makes every cut where the fewest links between near rows cross, even if
        that is no border (Shi and Malik 2000). "ward" and "average" join the units from the bottom up
        (Vesanto and Alhoniemi 2000), and "consensus" does so over resampled units, as FlowSOM does (Van
        Gassen et al. 2015). For FCS files "auto" is "consensus", and under a distance such as Bray-Curtis
        it is "average".
    som : SOM, FrozenEstimator or None
        The map to train, or in a `FrozenEstimator` one that is trained already.
        None is ``SOM(random_state=0)``; nothing else here is random.
    min_size, max_size : int or None
        The fewest and the most of the fitted rows in a cluster, whatever their weights. They always hold.
    stability : bool
        Whether to find the clusters again on resamples of the rows, for `stability_`.

    Attributes
    ----------
    som_ : SOM
    n_clusters_ : int
    labels_ : (n_rows,) array
        The cluster of each fitted row. The model file does not keep it.
    unit_labels_ : (n_units,) array
        The cluster of most of each unit's rows. A border can run through a unit.
    cluster_names_ : list of str
    cluster_sizes_ : (n_clusters,) array
    cluster_centers_ : (n_clusters, n_features) array
        The weighted mean of each cluster's rows, in the columns and the units of ``som_.codebook_``.
    stability_ : Stability or None
        Its `overall`, `by_cluster` and `shaky`. None unless asked for, for a single cluster, where size
        limits bind, and after a merge or a drawn segment.
    stable_counts_ : list of int
        Where "auto" finds no natural border and `stability` is asked for, the most stable numbers.
    """

    KIND = "SOMClustering"

    clusters_: Clusters

    def __init__(
        self,
        n_clusters: int | str = "auto",
        *,
        method: str = "auto",
        som: SOM | FrozenEstimator | None = None,
        min_size: int | None = None,
        max_size: int | None = None,
        stability: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.method = method
        self.som = som
        self.min_size = min_size
        self.max_size = max_size
        self.stability = stability

    def fit(self, X: Data, y: Labels | None = None, sample_weight: Weights | None = None) -> Self:
        """Train the map, unless it is frozen, and find its clusters. `y` is ignored.

        `sample_weight` bears on the map, the borders and the means. Only its ratios matter. Every row gets a
        label, even at weight 0, and counts once in the sizes and their limits.
        """
        n_clusters = self._checked_count()
        (som, frozen), data = self._given_map(), self._dataset(X, None, sample_weight)
        som = som if frozen else clone(som).fit(data, sample_weight=data.weights)
        found = self._find(som, _placed(som, data, data.weights), n_clusters)
        self._set_map(som)
        self.clusters_, self._labels = found
        return self

    def fit_predict(self, X: Data, y: Labels | None = None, sample_weight: Weights | None = None) -> Indices:
        """Train, and return `labels_`; for a field or a raster, in its shape."""
        data = self._dataset(X, None, sample_weight)
        return shaped(self.fit(data, None, data.weights).labels_, data, "cluster")

    @row_by_row("cluster")
    def predict(self, X: Data | Placed) -> Indices:
        """The cluster of each row, taken by itself: size limits play no part. See `assign`."""
        return self.label_column(self.placed(X), within_limits=False)[:]

    def assign(self, X: Data | Placed) -> Indices:
        """The cluster of each row, with `min_size` and `max_size` holding for these rows together.

        For the fitted table this gives `labels_`. Too many or too few rows for the limits are refused.
        """
        if obstacle := self.why_not_assign(len(rows := self.placed(X))):
            raise ValueError(obstacle)
        return self.label_column(rows)[:]

    def firmness(self, X: Data | Placed) -> Floats:
        """How firmly each row belongs to the cluster that `predict` gives: 0 on a border, up to 1.

        It is 1 less the ratio of the row's distances to its own cluster and to the nearest other.
        """
        return self.placed(X).labels(self.clusters_.groups.firmness, absent=np.nan)[:]

    def describe(self, n_traits: int = 3) -> pd.DataFrame:
        """A row for each cluster: its `name`, `size`, `share` of the rows, `traits` and any `stability`.

        The traits are the columns, `n_traits` at most, in which it differs most from the whole table. Their
        figures are the means of its rows and of all rows, or medians where they say so. `metrics.profile`
        has every column.
        """
        self.require_fitted()
        sizes, n_traits = self.cluster_sizes_, checks.whole_number("n_traits", n_traits, 1)
        columns = {"name": self.cluster_names_, "size": sizes, "share": sizes / sizes.sum()}
        columns["traits"] = self.clusters_.profiles.in_words(self.som_.features_, n_traits)
        if len(sizes) == 1 and checks.is_auto(self.n_clusters):
            columns["traits"] = ["the whole table, with no natural border; a number of clusters divides it"]
        if self.stability_:
            columns["stability"] = self.stability_.by_cluster
        return pd.DataFrame(columns).rename_axis("cluster")

    def compare_counts(
        self,
        X: Data | Placed,
        counts: Sequence[int] = COUNTS,
        sample_weight: Weights | None = None,
        sample_rows: int | None = None,
    ) -> Comparison:
        """The explained variance, silhouette and stability of this method with other numbers of clusters.

        The result has them as `.table`, with a row for each of the `counts`, by default 2 to 12. The map
        stays as it is, and size limits play no part. A long table is sampled, to about `sample_rows` if
        that is given.
        """
        wanted = [checks.whole_number("Each of the counts", count, 2) for count in counts]
        table = self.placed(X, sample_weight)
        with serial_blas():
            return compare(clusterer_for(table, self.som_.features_, self.method, 1, sample_rows), wanted)

    def tree(self, X: Data | Placed, sample_weight: Weights | None = None) -> tuple[Floats, Indices]:
        """The units' tree as a SciPy linkage matrix, and each unit's leaf.

        It is the tree that this method cuts, or else Ward's.
        """
        table = self.placed(X, sample_weight)
        with serial_blas():
            return clusterer_for(table, self.som_.features_, self.method).hierarchy.tree(self.n_clusters_)

    def rename(self, names: Mapping[Key, str]) -> Self:
        """Give clusters new `names`, by their numbers or present names: ``rename({0: "Big spenders"})``."""
        return self.edit({"names": names})

    def merge(self, *clusters: Key) -> Self:
        """Make one cluster of these, given by number or name. Later clusters get lower numbers."""
        return self.edit({"merge": [clusters]})

    def edit(
        self, changes: Mapping[str, object], X: Data | None = None, sample_weight: Weights | None = None
    ) -> Self:
        """Apply all of the `changes` or none: `n_clusters`, `names`, `merge`, `segments`, as a report saves.

        Another number of clusters, or a segment drawn by hand, needs the rows `X`.
        """
        self.require_fitted()
        wanted, clusters, labels = Edits.of(changes), self.clusters_, vars(self).get("_labels")
        wanted.check(self.som_.grid_.shape, X is not None, self.has_limits)
        table = self.placed(X, sample_weight) if wanted.needs_rows and X is not None else None
        if table is not None and wanted.n_clusters is not None:
            count = checks.whole_number("n_clusters", wanted.n_clusters, 1)
            clusters, labels = self._find(self.som_, table, count, True, wanted.sample_rows)
        clusters, labels = edits.applied(wanted, clusters, self.som_.features_, table, labels)
        self.n_clusters = wanted.n_clusters or self.n_clusters
        return self._set_clusters(clusters, labels)

    def match(self, earlier: object, X: Data, earlier_X: Data | None = None) -> dict[int, int]:
        """Take the numbers and names of the `earlier` model's clusters that hold the same rows of `X`.

        Two clusters match if they share over half of the rows that are in either. Returns the earlier number
        of each cluster that has a match. `earlier_X` is the same rows as the earlier model reads them, if
        that differs.
        """
        old = getattr(earlier, "clustering_", earlier)
        if not isinstance(old, SOMClustering):
            raise ValueError("The earlier model has no clusters to match.")
        old_labels = old.label_column(old.placed(X if earlier_X is None else earlier_X), within_limits=False)
        new_labels = self.label_column(self.placed(X), within_limits=False)
        clusters, numbers, pairs = edits.matching(self.clusters_, new_labels, old_labels, old.cluster_names_)
        labels = vars(self).get("_labels")
        self._set_clusters(clusters, None if labels is None else looked_up(numbers, labels))
        return dict(sorted(pairs.items()))

    def placed(self, X: Data | Placed, sample_weight: Weights | None = None) -> Placed:
        """The rows with their winners. The other methods take that as `X`, and so save a search."""
        self.require_fitted()
        return _placed(self.som_, X, sample_weight)

    def label_column(self, rows: Placed, within_limits: bool = True) -> Column:
        """`assign` if this many rows can meet the limits, or else `predict`; for a table of any size."""
        if not (within_limits and self.has_limits) or self.why_not_assign(len(rows)):
            return rows.labels(self.clusters_.groups.predict)
        with serial_blas():
            return assign(self.clusters_.groups, rows, Limits.of(self.min_size, self.max_size, len(rows), 0))

    def why_not_assign(self, n_rows: int) -> str | None:
        """Why this many rows cannot meet the size limits in the fitted clusters, or None if they can."""
        return Limits.of(self.min_size, self.max_size, n_rows, 0).obstacle(n_rows, self.n_clusters_)

    @property
    def has_limits(self) -> bool:
        """Whether `min_size` or `max_size` is set."""
        return bool(self.min_size or self.max_size)

    @property
    def labels_(self) -> Indices:
        """The cluster of each fitted row. A long table's are read from a temporary file when first used."""
        if not isinstance(self._labels, np.ndarray):
            self._labels = np.asarray(self._labels)
        return self._labels

    @property
    def n_clusters_(self) -> int:
        return len(self.clusters_)

    @property
    def unit_labels_(self) -> Indices:
        return self.clusters_.unit_labels

    @property
    def cluster_names_(self) -> list[str]:
        return self.clusters_.profiles.names(self.som_.features_, self.clusters_.names)

    @property
    def cluster_sizes_(self) -> Indices:
        return self.clusters_.profiles.sizes

    @property
    def cluster_centers_(self) -> Floats:
        schema, profiles = self.som_.features_, self.clusters_.profiles
        return schema.to_own_units(profiles.means) if schema.embedding else profiles.own_means

    @property
    def stability_(self) -> Stability | None:
        return self.clusters_.stability

    @property
    def stable_counts_(self) -> list[int]:
        return list(self.clusters_.stable_counts)

    def _find(
        self,
        som: SOM,
        table: Placed,
        n_clusters: int | None,
        as_compared: bool = False,
        sample_rows: int | None = None,
    ) -> tuple[Clusters, Column]:
        if self.has_limits:
            som.space_.require_kernel("Clustering within size limits")
        limits = Limits.of(self.min_size, self.max_size, len(table))
        with serial_blas():
            clusterer = clusterer_for(table, som.features_, self.method, limits.low, sample_rows)
            return find_clusters(
                clusterer, table, n_clusters, limits, with_stability=self.stability, as_compared=as_compared
            )

    def _set_clusters(self, clusters: Clusters, labels: Column | None) -> Self:
        edits.refuse_equal_names(clusters)
        self.clusters_ = clusters
        if labels is not None:
            self._labels = labels
        return self

    def _checked_count(self) -> int | None:
        """Refuses bad parameters before the map is trained."""
        Limits.of(self.min_size, self.max_size, 1)
        checks.one_of("method", self.method, METHODS)
        if checks.is_auto(self.n_clusters):
            return None
        return checks.whole_number("n_clusters, unless it is 'auto',", self.n_clusters, 1)

    def _default_map(self) -> SOM:
        return SOM(random_state=0)

    def _parameter_state(self) -> State:
        parameters = {name: value for name, value in self.get_params(deep=False).items() if name != "som"}
        return {
            "parameters": parameters,
            "frozen": isinstance(self.som, FrozenEstimator),
            "som_parameters": self.som.storable_parameters() if isinstance(self.som, SOM) else None,
        }

    @classmethod
    def _parameters_from(cls, state: State) -> State:
        given = None if state["som_parameters"] is None else SOM(**state["som_parameters"])
        return state["parameters"] | {"som": FrozenEstimator(state["som"]) if state["frozen"] else given}

    def _fitted_state(self) -> State:
        return {"som": self.som_, **self.clusters_.to_state()}

    def _restore(self, state: State) -> None:
        self.clusters_ = Clusters.from_state(state, *self._set_map(state["som"]).search_.codebook.shape)


def _placed(som: SOM, X: Data | Placed, sample_weight: Weights | None) -> Placed:
    if isinstance(X, Placed):
        return X
    if isinstance(X, Source):
        return Placed(som.search_, som.rows(X, sample_weight))
    data = som.dataset(X, None, sample_weight)
    if data.placed is None or data.placed.search is not som.search_:
        data.remember_winners(som.search_, som.rows(data))
        data.placed = Placed(som.search_, som.rows(data, data.weights), replace(data))
    return data.placed
