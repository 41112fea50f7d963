"""The model's clusters for the page: their names, their stability, and other numbers of them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..clustering.rows import Placed, Rows
from ..estimators.clustering import SOMClustering
from .columns import Column


@dataclass(frozen=True)
class OtherCounts:
    """The same rows in 2 to 12 clusters.

    Attributes
    ----------
    figures : for each number, its stability and the variance that it explains
    labels : for each number, the cluster of each cell, and that of each listed row less its cell's
    """

    figures: list[dict[str, float]] = field(default_factory=list)
    labels: dict[int, dict[str, NDArray[np.intp]]] = field(default_factory=dict)

    @classmethod
    def of(cls, clustering: SOMClustering, placed: Placed, chosen: NDArray[np.intp]) -> "OtherCounts":
        if _has_limits(clustering) or not placed.masses.any():
            return cls()
        comparison, cells = clustering.compare_counts(placed), placed.winners[chosen]
        on_map = cells >= 0
        rows = Rows(placed.search, placed.source.take(chosen[on_map]).ready_for_many_passes(), cells[on_map])
        labels = {}
        for count, groups in comparison.partitions.items():
            of_rows, offsets = groups.predict(rows), np.zeros(len(chosen), np.intp)
            of_cells = groups.unit_labels(rows, of_rows)  # type: ignore[arg-type]
            offsets[on_map] = (of_rows - of_cells[rows.winners]) % count  # mostly 0, which packs to nothing
            labels[count] = {"cells": of_cells, "offsets": offsets}
        return cls(comparison.table.reset_index().round(3).to_dict("records"), labels)


def facts(clustering: SOMClustering, names: list[str], others: OtherCounts) -> dict[str, Any]:
    """`names` are those on the page, which says of each whether someone chose it."""
    stability, given = clustering.stability_, clustering.clusters_.names
    return {
        "counts": others.figures,
        "chosenNames": [name == own for name, own in zip(names, given, strict=True)],
        "stabilities": stability and stability.by_cluster.round(3).tolist(),
        "onlyNames": _has_limits(clustering),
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


def _has_limits(clustering: SOMClustering) -> bool:
    return bool(clustering.min_size or clustering.max_size)
