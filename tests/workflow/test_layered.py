import numpy as np
import pandas as pd
import pytest

import somkit
from somkit import SOM, Layer, metrics


@pytest.fixture(scope="module")
def sites():
    """Species that follow the depth, and a zone that names it."""
    rng = np.random.default_rng(0)
    depth = rng.uniform(size=150)
    counts = rng.poisson(20 * np.exp(-(((depth[:, None] - np.linspace(0, 1, 8)) / 0.25) ** 2)))
    return (
        pd.DataFrame(counts)
        .add_prefix("sp.")
        .assign(depth=depth, zone=np.where(depth > 0.5, "deep", "shore"))
    )


@pytest.fixture(scope="module")
def model(sites):
    options = {"layer": "sp=sp.*", "layer_metric": "sp=braycurtis", "layer_weight": "other=0.5"}
    return somkit.train(sites, shape=(4, 5), clusters=2, **options)


def test_options_and_parameters_give_one_map(sites, model):
    layers = {"sp": Layer(metric="braycurtis"), "other": Layer(weight=0.5)}
    np.testing.assert_allclose(SOM((4, 5), layers=layers).fit(sites).codebook_, model.som_.codebook_)
    np.testing.assert_allclose(
        somkit.train(sites, shape=(4, 5), layers=layers).som_.codebook_, model.som_.codebook_
    )


def test_a_layer_that_the_table_lacks_is_predicted(sites, model):
    mapped = somkit.map_table(model, sites.filter(like="sp."), impute="other")
    filled = model.som_.impute(sites.assign(depth=np.nan, zone=None))
    np.testing.assert_allclose(mapped["imputed_depth"], filled["depth"])
    assert (mapped["imputed_zone"] == sites["zone"]).mean() > 0.9


def test_errors_by_layer(sites, model):
    counts, found = sites.filter(like="sp."), model.som_.quantize(sites).filter(like="sp.")
    apart = (counts - found).abs().sum(axis=1) / (counts + found).sum(axis=1)
    assert metrics.by_layer(model, sites).loc["sp", "quantization_error"] == pytest.approx(apart.mean())
    assert somkit.evaluate(model, sites).layers["other"]["explained_variance"] > 0.95


def test_clusters_go_by_the_maps_distance_or_are_refused(sites, model):
    assert pd.crosstab(model.clustering_.predict(sites), sites["zone"]).max().sum() > 145
    with pytest.raises(ValueError, match="k-means"):
        somkit.SOMClustering(2, method="kmeans", som=SOM((3, 3), metric="canberra")).fit(sites)


@pytest.mark.parametrize("metric", ["precomputed", "dtw"])
def test_what_is_built_on_a_map_of_dissimilarities_names_its_medoids(sites, metric, tmp_path):
    depth = sites["depth"].to_numpy()[:40]
    table = pd.DataFrame(np.abs(depth[:, None] - depth)).add_prefix("site ")
    model = somkit.train(table, metric=metric, shape=(2, 3), clusters=2, report=tmp_path / "page.html")
    names = model.som_.medoid_names_
    assert all(name.removeprefix("like ") in names for name in model.clustering_.cluster_names_)
    mapped = somkit.map_table(model, table)
    assert mapped["medoid"].tolist() == [names[unit] for unit in mapped["unit"]]
    assert somkit.evaluate(model, table[depth > 0.6]).drift.columns == ()
    assert {text.get_text() for text in somkit.plot.medoids(model).texts} == set(names)
    with pytest.raises(ValueError, match="column by column"):
        model.som_.novelty_by_column(table)
