"""From an AnnData to the same with its cells' units and clusters, as scanpy's tools leave theirs."""

from typing import TYPE_CHECKING, cast

import numpy as np
import pandas as pd

from ..data.anndata import from_anndata
from ..estimators.clustering import SOMClustering
from ..estimators.model import Model
from ..estimators.som import SOM
from .reading import opened

if TYPE_CHECKING:
    from anndata import AnnData


def annotate(
    adata: AnnData,
    model: object = None,
    *,
    matrix: str | None = None,
    clusters: int | str | None = "auto",
    cluster_method: str = "auto",
    key_added: str = "som",
    **parameters: object,
) -> Model:
    """Place the observations of an AnnData on a map, write the result into it, and return the model.

    It adds ``obs["som_unit"]``, ``obs["som_cluster"]`` as categories, ``obsm["X_som"]`` with the position of
    each observation's unit, and ``uns["som"]`` with the map.

    Parameters
    ----------
    model : a fitted model or the path of a saved one; by default one is trained
    matrix : the layer or the entry of `obsm` to use; by default that of the model's training, or `X`
    clusters, cluster_method : for a new model, how many clusters if any, and by which `SOMClustering` method
    key_added : what stands for "som" in the names above
    parameters : those of `SOM`, for a new model

    Examples
    --------
    >>> model = somkit.annotate(adata, matrix="X_pca", clusters=12)  # doctest: +SKIP
    """
    rows = from_anndata(adata, matrix)
    if model is None:
        model = SOM(random_state=0).set_params(**parameters)
        model = (SOMClustering(clusters, method=cluster_method, som=model) if clusters else model).fit(rows)
    elif parameters or (clusters, cluster_method) != ("auto", "auto"):
        raise TypeError("A model that is trained already takes no clusters, and no parameters of a map.")
    whole = opened(model)
    som, clustering, data = whole.som_, whole.clustering_, whole.som_.dataset(rows)
    units = som.predict(data)
    adata.obs[f"{key_added}_unit"] = units
    adata.obsm[f"X_{key_added}"] = np.where(units[:, None] < 0, np.nan, som.grid_.positions[units])
    adata.uns[key_added] = {
        "params": {
            "matrix": matrix or whole.schema.reading.get("sheet", "X"),
            "topology": som.grid_.topology,
        },
        "shape": np.array(som.grid_.shape),
        "positions": som.grid_.positions.copy(),
        "features": np.array(whole.schema.feature_names, object),
        "codebook": som.codebook_.copy(),
    }
    if clustering:
        numbers = list(map(str, range(clustering.n_clusters_)))
        adata.obs[f"{key_added}_cluster"] = pd.Categorical.from_codes(clustering.predict(data), numbers)
        adata.uns[key_added]["unit_clusters"] = clustering.unit_labels_.copy()
        adata.uns[key_added]["cluster_names"] = np.array(clustering.cluster_names_, object)
    elif f"{key_added}_cluster" in adata.obs:  # an earlier map's
        del cast(pd.DataFrame, adata.obs)[f"{key_added}_cluster"]
    return whole
