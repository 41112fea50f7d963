import numpy as np
import pandas as pd
import pytest
from sklearn.frozen import FrozenEstimator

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
    def bytes_beyond_the_map(n_rows):
        model = SOMClustering(2, som=SOM((4, 5))).fit(table(n_rows))
        save(model, tmp_path / "clusters.som")
        save(model.som_, tmp_path / "map.som")
        return (tmp_path / "clusters.som").stat().st_size - (tmp_path / "map.som").stat().st_size

    assert bytes_beyond_the_map(3000) < bytes_beyond_the_map(300) + 100


@pytest.mark.parametrize(
    "damage",
    [
        {"som": None},
        {"unit_labels": np.full(20, 2)},
        {"unit_labels": np.zeros(19, int)},
        {"unit_regions": np.full(20, -1)},
        {"regions": np.array([1, 0])},
        {"centres": np.full((2, 3), np.nan)},
        {"means": np.zeros((2, 2))},
        {"clusters": np.array([0, 0])},
        {"names": ["a", 2]},
        {"stability": {"overall": 1.0, "by_cluster": np.ones(3)}},
    ],
)
def test_a_state_that_does_not_fit_together_is_refused(damage):
    state = SOMClustering(2, som=SOM((4, 5))).fit(table()).to_state()
    with pytest.raises(ValueError, match=r"clusters|no map"):
        SOMClustering.from_state(state | damage)
