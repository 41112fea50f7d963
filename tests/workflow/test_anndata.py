import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import somkit
from somkit import SOM, SOMClassifier, metrics
from somkit.tables import chunks, splitting

GENES = [f"g{number}" for number in range(6)]


@pytest.fixture
def adata():
    rng = np.random.default_rng(0)
    kind = rng.integers(0, 3, 1100)
    counts = rng.poisson(1 + 20 * np.eye(3)[kind].repeat(2, axis=1)).astype(np.float32)
    obs = pd.DataFrame({"kind": pd.Categorical.from_codes(kind, list("abc")), "depth": counts.sum(axis=1)})
    return anndata.AnnData(
        np.log1p(counts),
        obs.set_axis([f"cell{number}" for number in range(len(obs))]),
        pd.DataFrame(index=GENES),
        layers={"counts": sparse.csr_matrix(counts)},
        obsm={"X_pca": counts @ rng.normal(size=(6, 3))},
    )


@pytest.mark.parametrize("key", [None, "counts", "X_pca"])
def test_a_map_remembers_its_matrix_on_every_route(adata, key, tmp_path, monkeypatch):
    matrix = {None: adata.X, "counts": adata.layers["counts"], "X_pca": adata.obsm["X_pca"]}[key]
    expected = SOM((3, 4), scale=None, random_state=0).fit_predict(matrix)
    som = SOM((3, 4), scale=None, random_state=0).fit(somkit.from_anndata(adata, key) if key else adata)
    adata.write_h5ad(path := tmp_path / "cells.h5ad")
    for rows in adata, adata[:, ::-1], path:
        np.testing.assert_array_equal(som.predict(rows), expected)
    np.testing.assert_array_equal(somkit.map_table(som, adata)["unit"], expected)
    monkeypatch.setattr(chunks, "LARGE_BYTES", 0)
    monkeypatch.setattr(splitting, "CHUNK_CELLS", 1)
    mapped = somkit.map_table(som, path)
    assert mapped["unit"].tolist() == expected.tolist()
    assert mapped["obs_names"].tolist() == adata.obs_names.tolist()


def test_obs_labels_and_groups_the_rows_and_is_no_feature(adata, tmp_path):
    assert SOMClassifier().fit(adata, "kind").score(adata, adata.obs["kind"]) > 0.99
    adata.write_h5ad(path := tmp_path / "cells.h5ad")
    model = somkit.train(path, sheet="counts", clusters=3, shape=(5, 5))
    assert model.schema.names == GENES
    assert metrics.by_group(model, adata, "kind").shares.max(axis=1).min() > 0.99
    assert somkit.group_table(model, path, group="kind")["share"].max() > 0.99
    with pytest.raises(ValueError, match=r"no matrix 'pca'.*'X', 'counts', 'X_pca'"):
        somkit.train(path, sheet="pca")


def test_annotate_writes_what_an_h5ad_file_can_hold(adata, tmp_path):
    model = somkit.annotate(adata, matrix="X_pca", clusters=3, shape=(5, 5))
    somkit.annotate(adata, model, key_added="again")
    adata.write_h5ad(tmp_path / "cells.h5ad")
    read = anndata.read_h5ad(tmp_path / "cells.h5ad")
    assert read.obs["again_unit"].equals(read.obs["som_unit"])
    assert pd.crosstab(read.obs["kind"], read.obs["som_cluster"]).max(axis=1).sum() > 0.98 * len(read)
    np.testing.assert_array_equal(read.uns["som"]["codebook"], model.codebook_)
    np.testing.assert_array_equal(read.obsm["X_som"], model.som_.transform(adata))
