import numpy as np
import pandas as pd
import pytest
from sklearn.frozen import FrozenEstimator
from somkit.io.stored_clustering import from_state, to_state

from somkit import SOM, SOMClustering, load, save


def table(n_rows=200):
    rng = np.random.default_rng(0)
    return pd.DataFrame({"size": rng.normal(size=n_rows), "kind": rng.choice(["a", "b"], n_rows)})


@pytest.mark.parametrize("som", [None, SOM((4, 5)), FrozenEstimator(SOM((4, 5)).fit(table()))])
@pytest.mark.parametrize("max_size", [None, 40])
def test_a_loaded_clustering_gives_the_same_answers(som, max_size, tmp_path):
    X = table()
    model = SOMClustering(som=som, max_size=max_size).fit(X)
    save(model, tmp_path / "model.som")
    loaded = load(tmp_path / "model.som")
    assert np.array_equal(loaded.predict(X), model.predict(X))
    assert np.array_equal(loaded.assign(X), model.labels_)
    assert np.array_equal(loaded.unit_labels_, model.unit_labels_)
    assert loaded.describe().equals(model.describe())
    assert np.array_equal(loaded.fit(X).labels_, model.labels_)


def test_the_file_holds_nothing_for_each_row(tmp_path):
    model = SOMClustering(2, som=SOM((4, 5))).fit(table(3000))
    save(model, tmp_path / "clusters.som")
    save(model.som_, tmp_path / "map.som")
    assert (tmp_path / "clusters.som").stat().st_size < (tmp_path / "map.som").stat().st_size + 2500


@pytest.mark.parametrize(
    "damage",
    [
        {"som": None},
        {"unit_labels": np.full(20, 2)},
        {"unit_labels": np.zeros(19, int)},
        {"unit_regions": np.zeros(20, int)},
        {"regions": np.array([1, 0])},
        {"centres": np.full((2, 3), np.nan)},
        {"means": np.zeros((2, 2))},
        {"sizes": np.array([0, 0])},
        {"parameters": {"n_clusters": 3}},
        {"parameters": {"max_size": "many"}},
    ],
)
def test_a_state_that_does_not_fit_together_is_refused(damage):
    state = to_state(SOMClustering(2, som=SOM((4, 5))).fit(table()))
    with pytest.raises(ValueError, match=r"clusters|max_size"):
        from_state(state | damage)
