"""Fitted clusters: all that a model keeps of them, and the checks on the way back from a file."""

from dataclasses import dataclass

import numpy as np

from ..types import Floats, Indices, State
from .groups import SHARED, Groups, Regions
from .profiles import Profiles
from .rows import Column, Placed
from .stability import Stability


@dataclass(frozen=True)
class Clusters:
    """The rule that labels a row, and what the fitted rows showed.

    Attributes
    ----------
    unit_labels : the cluster of most of each unit's rows
    names : the name that each cluster was given, or "" for none
    stable_counts : where no natural border was found, the most stable numbers of clusters
    """

    groups: Groups
    unit_labels: Indices
    profiles: Profiles
    names: tuple[str, ...]
    stability: Stability | None = None
    stable_counts: tuple[int, ...] = ()

    @classmethod
    def of(cls, groups: Groups, table: Placed, labels: Column) -> Clusters:
        k = groups.n_clusters
        return cls(groups, groups.unit_labels(table, labels), Profiles.of(table, labels, k), ("",) * k)

    def __len__(self) -> int:
        return len(self.names)

    def renumbered(self, numbers: Indices) -> Clusters:
        """Cluster i becomes ``numbers[i]``. Those of one number are merged, under their first name."""
        members = [np.flatnonzero(numbers == number) for number in range(numbers.max() + 1)]
        names = tuple(next(filter(None, (self.names[old] for old in own)), "") for own in members)
        measured, stability = self.stability, None  # that of merged clusters was not measured
        if measured and len(names) == len(self):
            stability = Stability(measured.overall, measured.by_cluster[np.argsort(numbers)])
        groups, profiles = self.groups.renumbered(numbers), self.profiles.renumbered(numbers)
        return Clusters(groups, numbers[self.unit_labels], profiles, names, stability, self.stable_counts)

    def to_state(self) -> State:
        groups, regions = self.groups, self.groups.regions
        return {
            "unit_regions": regions.of_units,
            "anchors": regions.anchors,
            "anchor_regions": regions.of_anchors.tolist(),
            "regions": groups.homes,
            "centres": groups.centres,
            "clusters": groups.clusters.tolist(),
            "unit_labels": self.unit_labels,
            "names": list(self.names),
            "stability": self.stability and vars(self.stability),
            "stable_counts": list(self.stable_counts),
            **vars(self.profiles),
        }

    @classmethod
    def from_state(cls, state: State, n_units: int, n_features: int) -> Clusters:
        names, n_groups, n_anchors = tuple(state["names"]), len(state["regions"]), len(state["anchors"])
        k = len(names)
        regions = Regions(
            _whole(state, "unit_regions", n_units, n_groups, SHARED if n_anchors else 0),
            _real(state, "anchors", (n_anchors, n_features)),
            _whole(state, "anchor_regions", n_anchors, n_groups),
        )
        homes = _whole(state, "regions", n_groups, n_groups)
        centres = _real(state, "centres", (n_groups, n_features))
        groups = Groups(regions, homes, centres, _whole(state, "clusters", n_groups, k))
        rising = np.isin(np.diff(homes), (0, 1)).all() and homes[0] == 0 and homes[-1] + 1 == len(regions)
        is_finite = np.isfinite(centres).all() and np.isfinite(regions.anchors).all()
        if not (rising and is_finite and len(set(groups.clusters)) == k):
            raise ValueError("Its clusters do not fit its map.")
        if not all(isinstance(name, str) for name in names):
            raise ValueError("The names of its clusters are not text.")
        shapes: dict[str, tuple[int, ...]] = dict.fromkeys(("means", "weights", "own_means"), (k, n_features))
        shapes |= {"overall": (n_features,), "deviation": (n_features,), "medians": (k + 1, n_features)}
        figures = {name: _real(state, name, shape) for name, shape in shapes.items()}
        profiles = Profiles(_whole(state, "sizes", k, np.inf), **figures)
        measured = state["stability"]
        stability = measured and Stability(float(measured["overall"]), _real(measured, "by_cluster", (k,)))
        stable = tuple(_whole(state, "stable_counts", len(state["stable_counts"]), np.inf, 2).tolist())
        return cls(groups, _whole(state, "unit_labels", n_units, k), profiles, names, stability, stable)


def _whole(state: State, name: str, length: int, bound: float, least: int = 0) -> Indices:
    values = np.asarray(state[name], None if length else np.intp)
    if (
        values.shape != (length,)
        or values.dtype.kind != "i"
        or not ((values >= least) & (values < bound)).all()
    ):
        raise ValueError(f"The {name} of its clusters do not fit its map.")
    return values.astype(np.intp)


def _real(state: State, name: str, shape: tuple[int, ...]) -> Floats:
    """NaN is allowed: a cluster can have no value in a column."""
    values = np.array(state[name], np.float64)
    if values.shape != shape or np.isinf(values).any():
        raise ValueError(f"The {name} of its clusters do not fit its map.")
    return values
