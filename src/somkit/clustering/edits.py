"""Changes to fitted clusters: names, merges, segments drawn by hand, and an earlier model's numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..columns import Schema
from ..columns.chunked import counts, looked_up, pair_counts
from ..types import Indices
from .clusters import Clusters
from .groups import Groups
from .rows import Column, Placed
from .stability import jaccard

Key = int | str  # a cluster's number or its name


@dataclass(frozen=True)
class Edits:
    """The contents of a file of edits, as the report writes it. They apply in this order.

    Attributes
    ----------
    map : the shape of the map that they were made on
    n_clusters : the number of clusters to find anew
    sample_rows : from about how many rows to find them, as in `compare_counts`
    names, merge : by the clusters' numbers before any merge
    segments : each has a "name" and its "units". Later ones take units from earlier ones
    """

    map: Sequence[int] | None = None
    n_clusters: int | None = None
    sample_rows: int | None = None
    names: Mapping[Key, str] = field(default_factory=dict)
    merge: Sequence[Sequence[Key]] = ()
    segments: Sequence[tuple[str, Sequence[int]]] = ()

    @classmethod
    def of(cls, given: object) -> Edits:
        keys = {"map": list | tuple, "n_clusters": Integral, "names": Mapping, "merge": list | tuple}
        keys |= {"segments": list | tuple, "sample_rows": Integral}
        if not isinstance(given, Mapping) or not set(given) <= set(keys):
            raise ValueError(
                f"Edits are a JSON object with any of the keys {', '.join(keys)}, and no others."
            )
        edits = {key: value for key, value in given.items() if value is not None}
        for key, value in edits.items():
            if not isinstance(value, keys[key]):
                raise ValueError(f"The edits' {key!r} cannot be {value!r}.")
        segments = edits.pop("segments", ())
        if not all(isinstance(one, Mapping) and set(one) == {"name", "units"} for one in segments):
            raise ValueError('Each of the edits\' "segments" has just a "name" and its "units".')
        return cls(**edits, segments=[(one["name"], one["units"]) for one in segments])

    @property
    def needs_rows(self) -> bool:
        return self.n_clusters is not None or bool(self.segments)

    def check(self, shape: tuple[int, int], has_rows: bool, has_limits: bool) -> None:
        """Refuse edits that do not fit a model with this map."""
        if self.map is not None and tuple(self.map) != shape:
            theirs = " x ".join(map(str, self.map))
            raise ValueError(
                f"These edits were made on a map of {theirs}, but this one is {shape[0]} x {shape[1]}."
            )
        if self.needs_rows and not has_rows:
            raise ValueError("Another number of clusters, or a segment drawn by hand, needs the table too.")
        if has_limits and (self.needs_rows or self.merge):
            raise ValueError(
                "Clusters with size limits can only be renamed: other edits would break the limits."
            )


def applied(
    edits: Edits, clusters: Clusters, features: Schema, table: Placed | None, labels: Column | None
) -> tuple[Clusters, Column | None]:
    """The clusters with their names, merges and segments, and the `labels` of the fitted rows to match."""
    names = clusters.profiles.names(features, clusters.names)
    clusters = named(clusters, {number_of(key, names): name for key, name in edits.names.items()})
    if edits.merge:
        clusters = clusters.renumbered(numbers := merging(edits.merge, names))
        labels = None if labels is None else looked_up(numbers, labels)
    if table is None or not edits.segments:
        return clusters, labels
    for name, units in edits.segments:
        clusters = with_segment(clusters, name, units, table)
    return clusters, table.labels(clusters.groups.predict)


def number_of(key: Key, names: Sequence[str]) -> int:
    """A cluster by its number, which may be written as text, or else by its name."""
    if isinstance(key, Integral | str) and str(key).isdecimal() and int(key) < len(names):
        return int(key)
    if isinstance(key, str) and key in names:
        return names.index(key)
    raise ValueError(
        f"There is no cluster {key!r}. Give a number from 0 to {len(names) - 1}, or a cluster's name."
    )


def named(clusters: Clusters, new: Mapping[int, str]) -> Clusters:
    if not all(isinstance(name, str) and name.strip() for name in new.values()):
        raise ValueError("A cluster's name must be some text.")
    names = [new.get(number, name).strip() for number, name in enumerate(clusters.names)]
    return replace(clusters, names=tuple(names))


def refuse_equal_names(clusters: Clusters) -> None:
    for name in filter(None, clusters.names):
        if clusters.names.count(name) > 1:
            raise ValueError(
                f"Two clusters cannot both be named {name!r}. Merge them, or choose another name."
            )


def merging(sets: Sequence[Sequence[Key]], names: Sequence[str]) -> Indices:
    """Each cluster's number once each set is one cluster. Their order stays, by the lowest number of each."""
    pairs = []
    for keys in sets:
        members = (
            {number_of(key, names) for key in keys} if np.iterable(keys) and not isinstance(keys, str) else ()
        )
        if len(members) < 2:
            raise ValueError(f"A merge takes two clusters or more, not {keys!r}.")
        pairs += [(min(members), member) for member in members]
    links = coo_array((np.ones(len(pairs)), np.array(pairs, np.intp).reshape(-1, 2).T), (len(names),) * 2)
    return connected_components(links, directed=False)[1].astype(np.intp)


def with_segment(clusters: Clusters, name: str, units: Sequence[int], table: Placed) -> Clusters:
    """With a last cluster of all rows on these units. One that has no rows left goes."""
    groups, chosen, codebook = clusters.groups, np.asarray(units), table.search.codebook
    if (
        chosen.ndim != 1
        or chosen.dtype.kind not in "iu"
        or not ((chosen >= 0) & (chosen < len(codebook))).all()
    ):
        raise ValueError(
            f"The segment {name!r} needs a list of units, numbered from 0 to {len(codebook) - 1}."
        )
    if not table.hits[chosen].any():
        raise ValueError(f"No row lies on the units of the segment {name!r}.")
    of_units, region, k = groups.regions.of_units.copy(), len(groups.regions), len(clusters)
    of_units[chosen] = region
    groups = Groups(
        replace(groups.regions, of_units=of_units),
        np.append(groups.homes, region),
        np.vstack([groups.centres, codebook[chosen].mean(axis=0)]),
        np.append(groups.clusters, k),
    )
    labels = table.labels(groups.predict)
    is_left = counts(labels, k + 1) > 0
    drawn = replace(
        Clusters.of(groups, table, labels), names=(*np.where(is_left[:k], clusters.names, "").tolist(), "")
    )
    return named(drawn, {k: name}).renumbered(np.where(is_left, is_left.cumsum(), is_left.sum()) - 1)


def matching(
    clusters: Clusters, labels: Column, old_labels: Column, old_names: Sequence[str]
) -> tuple[Clusters, Indices, dict[int, int]]:
    """The clusters under the numbers and names of old ones with which they share over half of their rows.

    Also each cluster's new number, and by that the number of its match. A cluster that has no match, or
    one whose number is too high, gets a free number.
    """
    table = np.zeros((len(clusters), len(old_names)))
    rows, columns, sizes = pair_counts(labels, old_labels, len(old_names))
    table[rows, columns] = sizes
    pairs = {int(own): int(old) for own, old in np.argwhere(jaccard(table) > 0.5)}  # so none has two
    kept = {own: old for own, old in pairs.items() if old < len(clusters)}
    free = iter(sorted(set(range(len(clusters))) - set(kept.values())))
    numbers = np.array([kept[own] if own in kept else next(free) for own in range(len(clusters))], np.intp)
    clusters = named(clusters, {own: old_names[old] for own, old in pairs.items()})
    return clusters.renumbered(numbers), numbers, {int(numbers[own]): old for own, old in pairs.items()}
