"""The model's clusters for the page: their names, their stability, and other numbers of them."""

from dataclasses import dataclass, field

import numpy as np

from ..clustering.rows import Placed, PlacedRows
from ..estimators.clustering import SOMClustering
from ..types import Indices
from .columns import Column
from .packing import Payload

# Clusters are found 55 times over, which must not take much longer than the rest of the page.
_SAMPLE_VALUES, _SAMPLE_ROWS = 400_000, (500, 2000)


@dataclass(frozen=True)
class OtherCounts:
    """The same rows in 2 to 12 clusters.

    Attributes
    ----------
    figures : for each number, its stability and the variance that it explains
    labels : for each number, the cluster of each cell, and that of each listed row less its cell's
    sample_rows : from about how many rows they were found, if not from all
    """

    figures: list[dict[str, float]] = field(default_factory=list)
    labels: Payload = field(default_factory=dict)
    sample_rows: int | None = None

    @classmethod
    def of(cls, clustering: SOMClustering, placed: Placed, chosen: Indices) -> OtherCounts:
        if clustering.has_limits or not placed.masses.any() or (placed.winners[chosen] < 0).all():
            return cls()
        most = int(np.clip(_SAMPLE_VALUES // placed.source.n_features, *_SAMPLE_ROWS))
        sample_rows = most if len(placed) > most else None
        comparison, cells = clustering.compare_counts(placed, sample_rows=sample_rows), placed.winners[chosen]
        on_map = cells >= 0
        rows = PlacedRows(
            placed.search, placed.source.take(chosen[on_map]).ready_for_many_passes(), cells[on_map]
        )
        partitions, labels = comparison.partitions, Payload()
        for (count, groups), of_rows in zip(partitions.items(), comparison.labels(rows), strict=True):
            of_cells = groups.unit_labels(rows, of_rows)
            offsets = np.zeros(len(chosen), np.intp)
            offsets[on_map] = (of_rows - of_cells[rows.winners]) % count  # mostly 0, which packs to nothing
            labels[str(count)] = {"cells": of_cells, "offsets": offsets}
        return cls(comparison.table.reset_index().round(3).to_dict("records"), labels, sample_rows)


def facts(clustering: SOMClustering, names: list[str], others: OtherCounts) -> Payload:
    """`names` are those on the page, which says of each whether someone chose it."""
    stability, given = clustering.stability_, clustering.clusters_.names
    measured = {clustering.n_clusters_: {"stability": round(stability.overall, 3)}} if stability else {}
    return {
        "counts": [one | measured.get(int(one["n_clusters"]), {}) for one in others.figures],
        "sampleRows": others.sample_rows,
        "chosenNames": [name == own for name, own in zip(names, given, strict=True)],
        "stabilities": stability and stability.by_cluster.round(3).tolist(),
        "onlyNames": clustering.has_limits,
    }


def discreet_names(clustering: SOMClustering, columns: list[Column]) -> list[str]:
    """For a page without rows, the names that someone chose. A name made of traits can quote a single row.

    `match` hands on such names as chosen ones, so a name must not have a category that `columns` hide.
    """
    schema, shown = clustering.som_.features_, {column.name: column.categories for column in columns}
    hidden = [
        f"{schema.column_names[place]}={category}"
        for place, categories in schema.categories.items()
        for category in set(categories) - set(shown[schema.column_names[place]])
    ]
    return [
        name if name and not any(words in name for words in hidden) else f"Cluster {number}"
        for number, name in enumerate(clustering.clusters_.names)
    ]
