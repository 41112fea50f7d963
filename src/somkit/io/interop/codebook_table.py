"""The codebook as a table, for a spreadsheet or another program."""

import numpy as np

from ...columns.names import free_names
from ...estimators.model import Model
from ...types import FilePath
from ..writers.tables import write_columns
from .foreign import exported_codebook


def write_codebook(model: Model, path: FilePath, scaled: bool = False) -> None:
    """Write one row for each unit: `unit`, `row`, `column`, any cluster, and its value of each feature."""
    som, clustering = model.som_, model.clustering_
    units, features = np.arange(som.grid_.n_units), som.features_.feature_names
    facts = dict(zip(("unit", "row", "column"), (units, *som.grid_.cells(units)), strict=True))
    if clustering is not None:
        names = np.array(clustering.cluster_names_, object)
        facts |= {"cluster": clustering.unit_labels_, "cluster_name": names[clustering.unit_labels_]}
    values = [*facts.values(), *(exported_codebook(som, scaled) if scaled else som.codebook_).T]
    write_columns(dict(zip([*free_names(facts, features), *features], values, strict=True)), path)
