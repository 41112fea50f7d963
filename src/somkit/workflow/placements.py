"""What a model says about each row, as the columns that output files have."""

import warnings

import numpy as np

from ..data.dataset import Dataset
from ..estimators.clustering import SOMClustering
from ..estimators.model import Model
from ..estimators.predictors import SOMRegressor
from ..supervised.targets import read_levels


def placements(model: Model, data: Dataset, previous: np.ndarray | None = None) -> dict[str, np.ndarray]:
    """`unit`, `row`, `column` and `distance`; where it can, also its prediction, cluster and novelty.

    A row without a winner has unit -1 and the others masked. `previous` is as in `Detector.scores`.
    """
    som = model.som_
    found = som.winners(data)
    units, distances = found[0][:, 0], found[1][:, 0]
    row, column = som.grid_.cells(units)
    known = {"row": row, "column": column, "distance": distances}
    if model.classifier:
        chances = model.classifier.predict_proba(data)
        known["prediction"] = model.classifier.classes_[chances.argmax(axis=1)]
        known["probability"] = chances.max(axis=1)
    elif model.regressor:
        known |= _numbers(model.regressor, data)
    if model.clustering_:
        known["cluster"] = _clusters(model.clustering_, data, int((units >= 0).sum()))
    if detector := som.detector_:
        known["novelty"] = detector.scores(som.rows(data), previous)
    return {"unit": units, **{name: np.ma.masked_array(values, units < 0) for name, values in known.items()}}


def _numbers(regressor: SOMRegressor, data: Dataset) -> dict[str, np.ndarray]:
    """Each target's prediction, then its quantiles. With several targets the columns end in their names."""
    names, levels = regressor.targets_, read_levels(regressor.quantiles)
    found = regressor.predict(data).reshape(len(data), len(names), 1)
    if levels:
        found = np.dstack(
            [found, regressor.predict_quantiles(data).reshape(len(data), len(names), len(levels))]
        )
    return {
        kind if len(names) == 1 else f"{kind}_{name}": found[:, target, place]
        for target, name in enumerate(names)
        for place, kind in enumerate(["prediction", *(f"quantile_{level:g}" for level in levels)])
    }


def _clusters(clustering: SOMClustering, data: Dataset, n_rows: int) -> np.ndarray:
    """Within the size limits, wherever this many rows can meet them."""
    if clustering.min_size is None and clustering.max_size is None:
        return clustering.predict(data)
    if not clustering.why_not_assign(n_rows):
        return clustering.assign(data)
    count = clustering.n_clusters_
    message = f"{n_rows:,} rows cannot meet the size limits in {count} clusters, so each gets its nearest."
    warnings.warn(message, stacklevel=3)
    return clustering.predict(data)
