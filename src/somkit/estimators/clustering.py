"""Clusters of any shape on a self-organizing map, as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import ClusterMixin, clone
from sklearn.frozen import FrozenEstimator

from .. import checks
from ..clustering import stored
from ..clustering.groups import Groups
from ..clustering.partition import Limits, partition
from ..clustering.profiles import Profiles
from ..clustering.rows import Placed, Rows, means_by_label
from ..columns.chunked import counts, pair_counts
from ..engine.source import Source
from ..engine.statistics import measure
from ..engine.threads import serial_blas
from ..migrations.models import State
from .lazy import lazy_on_dask
from .on_map import OnMap
from .som import SOM

Labels = NDArray[np.intp]


class SOMClustering(ClusterMixin, OnMap):
    """Cuts a map into connected clusters of any shape, where few rows lie between many.

    `X` is anything that `SOM` takes. A row with no usable value gets the label -1 and counts in no size.

    Parameters
    ----------
    n_clusters : int or "auto"
        "auto" makes every cut that the rows give clear evidence for, which can leave one cluster,
        and as many more clusters as `max_size` calls for.
    som : SOM, FrozenEstimator or None
        The map to train, or in a `FrozenEstimator` one that is trained already.
        None is ``SOM(random_state=0)``; nothing else here is random.
    min_size, max_size : int or None
        The fewest and the most of the fitted rows in a cluster, whatever their weights. They always hold,
        even where a cluster must then be in several pieces on the map.

    Attributes
    ----------
    som_ : SOM
    n_clusters_ : int
    labels_ : (n_rows,) array
        The cluster of each fitted row. The model file does not keep it.
    unit_labels_ : (n_units,) array
        The cluster of each unit; where size limits divide a unit's rows, that of most of them.
    cluster_sizes_ : (n_clusters,) array
    cluster_centers_ : (n_clusters, n_features) array
        The weighted mean of each cluster's rows, with the columns of ``som_.codebook_``.
    """

    KIND = "SOMClustering"

    n_clusters_: int
    unit_labels_: Labels
    groups_: Groups
    profiles_: Profiles

    def __init__(
        self,
        n_clusters: int | str = "auto",
        *,
        som: Any = None,
        min_size: int | None = None,
        max_size: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.som = som
        self.min_size = min_size
        self.max_size = max_size

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Train the map, unless it is frozen, and find its clusters. `y` is ignored.

        `sample_weight` bears on the map, the borders and the means. Only its ratios matter. Every row gets a
        label, even at weight 0, and counts once in the sizes and their limits.
        """
        n_clusters = self._wanted_count()
        self._limits(1)  # refuses bad limits before the map is trained
        (som, frozen), data = self._given_map(), self._dataset(X, None, sample_weight)
        som = som if frozen else clone(som).fit(data, sample_weight=data.weights)
        rows = Placed(som.search_, som.rows(data, data.weights))
        if not len(rows):
            raise ValueError("No row has a usable value.")
        if not rows.masses.any():
            raise ValueError("Every row that has a usable value has the weight 0.")
        limits = self._limits(len(rows))
        if obstacle := _obstacle(len(rows), n_clusters, limits.low, limits.high):
            raise ValueError(obstacle)
        one_hot = np.isin(som.features_.owners, list(som.features_.categories))
        with serial_blas():
            groups, labels = partition(rows, som.grid_, one_hot, n_clusters, limits)
        k, overall = len(groups.regions), measure(rows.source)
        means = means_by_label(rows, labels, k, keep=np.full((1, 1), np.nan))
        profiles = Profiles(counts(labels, k), means, overall.mean, overall.deviation)
        self.set_fitted(som, groups, _unit_labels(groups, rows, labels), profiles)
        self._labels = labels
        return self

    @lazy_on_dask
    def predict(self, X: Any) -> Labels:
        """The cluster of each row, taken by itself: size limits play no part. See `assign`."""
        self.require_fitted()
        return self.label_column(Placed(self.som_.search_, self.som_.rows(X)), within_limits=False)[:]

    def assign(self, X: Any) -> Labels:
        """The cluster of each row, with `min_size` and `max_size` holding for these rows together.

        For the fitted table this gives `labels_`. Too many or too few rows for the limits are refused.
        """
        self.require_fitted()
        return self.label_column(Placed(self.som_.search_, self.som_.rows(X)), within_limits=True)[:]

    def label_column(self, rows: Placed, within_limits: bool) -> Any:
        """`assign` or `predict`, for rows whose winners are known and which may be too many for memory."""
        if not within_limits:
            return rows.labels(self.groups_.nearest)
        if obstacle := self.why_not_assign(len(rows)):
            raise ValueError(obstacle)
        with serial_blas():
            return self.groups_.assign(rows, self.min_size or 0, self._limits(len(rows)).high)

    def why_not_assign(self, n_rows: int) -> str | None:
        """Why this many rows cannot meet the size limits in the fitted clusters, or None if they can."""
        return _obstacle(n_rows, self.n_clusters_, self.min_size or 0, self._limits(n_rows).high)

    def describe(self, n_traits: int = 3) -> pd.DataFrame:
        """A row for each cluster: its `size`, its `share` of the rows, and in `traits` what sets it apart.

        The traits are the columns in which it differs most from the whole table, in their own units.
        """
        self.require_fitted()
        return self.profiles_.describe(self.som_.features_, checks.whole_number("n_traits", n_traits, 1))

    @property
    def labels_(self) -> Labels:
        """Those of a long table wait in a temporary file until they are asked for."""
        if not isinstance(self._labels, np.ndarray):
            self._labels = self._labels[:]
        return self._labels

    @property
    def cluster_sizes_(self) -> Labels:
        return self.profiles_.sizes

    @property
    def cluster_centers_(self) -> NDArray[np.float64]:
        return self.som_.features_.to_own_units(self.profiles_.means)

    def _wanted_count(self) -> int | None:
        if checks.is_auto(self.n_clusters):
            return None
        return checks.whole_number("n_clusters, unless it is 'auto',", self.n_clusters, 1)

    def _limits(self, n_rows: int) -> Limits:
        low = 1 if self.min_size is None else checks.whole_number("min_size", self.min_size, 1)
        if self.max_size is None:
            return Limits(low, max(n_rows, low))
        if (high := checks.whole_number("max_size", self.max_size, 1)) < low:
            raise ValueError(f"min_size, {low:,}, is more than max_size, {high:,}.")
        return Limits(low, high)

    def _default_map(self) -> SOM:
        return SOM(random_state=0)

    def set_fitted(self, som: SOM, groups: Groups, unit_labels: Labels, profiles: Profiles) -> Self:
        self._set_map(som)
        self.groups_, self.unit_labels_, self.profiles_ = groups, unit_labels, profiles
        self.n_clusters_ = len(groups.regions)
        return self

    def _parameter_state(self) -> State:
        return {
            "parameters": {
                name: value for name, value in self.get_params(deep=False).items() if name != "som"
            },
            "frozen": isinstance(self.som, FrozenEstimator),
            "som_parameters": self.som.storable_parameters() if isinstance(self.som, SOM) else None,
        }

    @classmethod
    def _parameters_from(cls, state: State) -> State:
        given = None if state["som_parameters"] is None else SOM(**state["som_parameters"])
        return state["parameters"] | {"som": FrozenEstimator(state["som"]) if state["frozen"] else given}

    def _fitted_state(self) -> State:
        return {
            "som": self.som_,
            "unit_labels": self.unit_labels_,
            **vars(self.groups_),
            **vars(self.profiles_),
        }

    def _restore(self, state: State) -> None:
        som = self._set_map(state["som"])
        self.set_fitted(som, *stored.clusters_from(state, *som.search_.codebook.shape))


def _obstacle(n_rows: int, n_clusters: int | None, low: int, high: int) -> str | None:
    """Why the limits cannot be met, with the numbers, or None if they can."""
    if n_clusters is None:
        if n_rows < low:
            return f"min_size is {low:,}, but there are only {n_rows:,} rows."
        if (most := n_rows // low) * high < n_rows:
            return (
                f"No number of clusters of {low:,} to {high:,} rows holds {n_rows:,} rows: "
                f"{most:,} hold at most {most * high:,}, and {most + 1:,} need {(most + 1) * low:,}."
            )
    elif n_clusters * high < n_rows:
        return (
            f"{n_clusters:,} clusters of at most {high:,} rows hold {n_clusters * high:,}, but there are "
            f"{n_rows:,} rows. That takes {-(-n_rows // high):,} clusters, "
            f"or a max_size of {-(-n_rows // n_clusters):,}."
        )
    elif n_clusters * low > n_rows:
        return (
            f"{n_clusters:,} clusters of at least {low:,} need {n_clusters * low:,} rows, "
            f"but there are only {n_rows:,} (n_samples={n_rows})."
        )
    return None


def _unit_labels(groups: Groups, rows: Placed, labels: Any) -> Labels:
    """The commonest label among each unit's rows; for a unit with none, the group that it lies in."""
    codebook, k = rows.search.codebook, len(groups.regions)
    unit_labels = groups.nearest(Rows(rows.search, Source(codebook), np.arange(len(codebook)))).copy()
    units, votes, sizes = pair_counts(rows.winners, labels, k)
    order = np.argsort(-sizes, kind="stable")
    units, firsts = np.unique(units[order], return_index=True)
    unit_labels[units] = votes[order][firsts]
    return unit_labels
