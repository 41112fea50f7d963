"""What a model says about each row, as the columns that output files have."""

import warnings
from typing import Any

import numpy as np

from ..estimators.model import parts_of
from ..novelty import scores as novelty


def placements(model: Any, X: Any) -> dict[str, Any]:
    """`unit`, `row`, `column` and `distance`; where it can, also its prediction, cluster and novelty.

    A row without a winner has unit -1 and the others masked.
    """
    parts = parts_of(model)
    som, predictor = parts.som_, parts.predictor_
    found = som.winners(X)
    units, distances = found[0][:, 0], found[1][:, 0]
    row, column = som.grid_.cells(units)
    known = {"row": row, "column": column, "distance": distances}
    if hasattr(predictor, "classes_"):
        chances = predictor.predict_proba(X)
        known |= {
            "prediction": predictor.classes_[chances.argmax(axis=1)],
            "probability": chances.max(axis=1),
        }
    elif predictor is not None:
        known["prediction"] = predictor.predict(X)
    if parts.clustering_ is not None:
        known["cluster"] = _clusters(parts.clustering_, X, int((units >= 0).sum()))
    if len(som.normal_distances_):
        known["novelty"] = novelty.of_rows(som, X, units, distances)
    return {"unit": units, **{name: np.ma.masked_array(values, units < 0) for name, values in known.items()}}


def _clusters(clustering: Any, X: Any, n_rows: int) -> Any:
    """Within the size limits, wherever this many rows can meet them."""
    if clustering.min_size is None and clustering.max_size is None:
        return clustering.predict(X)
    if not clustering.why_not_assign(n_rows):
        return clustering.assign(X)
    count = clustering.n_clusters_
    message = f"{n_rows:,} rows cannot meet the size limits in {count} clusters, so each gets its nearest."
    warnings.warn(message, stacklevel=3)
    return clustering.predict(X)
