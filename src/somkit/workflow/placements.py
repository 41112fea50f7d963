"""What a model says about each row, as the columns that output files have."""

from collections.abc import Sequence

import numpy as np

from ..data.dataset import Dataset
from ..estimators.clustering import SOMClustering
from ..estimators.model import Model
from ..estimators.predictors import SOMRegressor
from ..notes import warn
from ..supervised.targets import read_levels
from .options import split_names


def placements(
    model: Model, data: Dataset, previous: np.ndarray | None = None, with_novelty: bool = True
) -> dict[str, np.ndarray]:
    """`unit`, `row`, `column` and `distance`; where it can, also its prediction, cluster and novelty.

    A row without a winner has unit -1 and the others masked. `previous` is as in `Detector.scores`.
    """
    som = model.som_
    found = som.winners(data)
    units, distances = found[0][:, 0], found[1][:, 0]
    row, column = som.grid_.cells(units)
    known = {"row": row, "column": column, "distance": distances}
    if model.schema.embedding:
        known["medoid"] = np.array(som.medoid_names_)[units]
    if model.classifier:
        chances = model.classifier.predict_proba(data)
        known["prediction"] = model.classifier.classes_[chances.argmax(axis=1)]
        known["probability"] = chances.max(axis=1)
    elif model.regressor:
        known |= _numbers(model.regressor, data)
    if model.clustering_:
        known |= _clusters(model.clustering_, data)
    if with_novelty and (detector := som.detector_):
        known["novelty"] = detector.scores(som.rows(data), previous)
    return {"unit": units, **{name: np.ma.masked_array(values, units < 0) for name, values in known.items()}}


def without_layers(model: Model, names: Sequence[str]) -> tuple[Model, dict[str, np.ndarray]]:
    """The map of the other layers, and the value that each unit has in each column of these."""
    names = split_names(names)
    wanted, values = model.som_.layer(*names), {}
    if not (others := [name for name in model.schema.layers if name not in names]):
        raise ValueError("--impute predicts some layers from the others, and no other is left.")
    schema, codebook = wanted.features_, wanted.codebook_
    for place, name in enumerate(schema.column_names):
        own, known = codebook[:, schema.span(place)], schema.categories.get(place)
        values[f"imputed_{name}"] = np.array(known)[own.argmax(axis=1)] if known else own[:, 0]
    return Model.of(model.som_.layer(*others)), values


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


def _clusters(clustering: SOMClustering, data: Dataset) -> dict[str, np.ndarray]:
    """Within the size limits, wherever this many rows can meet them. A row that they move is not firm."""
    rows = clustering.placed(data)
    labels, firmness = clustering.predict(rows), clustering.firmness(rows)
    if clustering.has_limits:
        if clustering.why_not_assign(len(rows)):
            warn(
                f"{len(rows):,} rows cannot meet the size limits in {clustering.n_clusters_} clusters, "
                "so each gets its nearest."
            )
        else:
            nearest, labels = labels, clustering.assign(rows)
            firmness[labels != nearest] = 0
    names = np.array(clustering.cluster_names_, object)
    return {"cluster": labels, "cluster_name": names[labels], "firmness": firmness}
