import json
from pathlib import Path

import naive
import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
from sklearn.exceptions import NotFittedError

from somkit import SOM, Schedule, load, save
from somkit.io import model_file

STORED = Path(__file__).parent / "stored"
TABLE = pd.DataFrame(naive.with_gaps(naive.blobs(90, 3), 0.1), columns=["a", "ü", "c"]).assign(
    kind=list("xyz") * 30
)


@pytest.fixture
def path(tmp_path):
    save(SOM((3, 4)).fit(TABLE), tmp_path / "map.som")
    return tmp_path / "map.som"


def rewrite(path, change):
    """Alter a model and give it a right checksum, as a faulty writer would."""
    with safetensors.safe_open(path, "numpy") as file:
        document = json.loads(file.metadata()["somkit"])
    tensors = safetensors.numpy.load(path.read_bytes())
    change(document, document["model"]["SOM"], tensors)
    document["sha256"] = model_file._digest(document["model"], tensors)
    safetensors.numpy.save_file(tensors, path, {"somkit": json.dumps(document)})


def test_everything_comes_back(tmp_path):
    options = {"wrap": "columns", "metric": "manhattan", "radius": (2, 0.5), "feature_weights": {"a": 2}}
    som = SOM((3, 4), decay=Schedule((0, 0.7, 1), hold=0.2), random_state=np.int64(1), **options).fit(TABLE)
    som.metadata_["note"] = {"tensor": [1, "two", None]}
    save(som, tmp_path / "first.som")
    loaded = load(tmp_path / "first.som")
    assert (loaded.get_params(), loaded.grid_, loaded.metadata_) == (
        som.get_params(),
        som.grid_,
        som.metadata_,
    )
    np.testing.assert_array_equal(loaded.winners(TABLE, 2), som.winners(TABLE, 2))
    np.testing.assert_array_equal(loaded.novelty(TABLE), som.novelty(TABLE))
    save(loaded, tmp_path / "second.som")
    assert (tmp_path / "first.som").read_bytes() == (tmp_path / "second.som").read_bytes()


def test_a_transposed_array_is_saved_rightly(tmp_path):
    weights = np.arange(12.0).reshape(2, 6).T
    save(SOM((2, 3), init=weights, n_epochs=0).fit(weights), tmp_path / "map.som")
    np.testing.assert_array_equal(load(tmp_path / "map.som").init, weights)


def test_version_1_still_opens():
    som, expected = load(STORED / "version-1.som"), pd.read_csv(STORED / "version-1.csv")
    np.testing.assert_array_equal(som.predict(expected), expected.unit)
    np.testing.assert_allclose(som.winners(expected)[1][:, 0], expected.distance)
    np.testing.assert_allclose(som.novelty(expected), expected.novelty)
    assert (som.grid_.shape, som.grid_.wrap, som.metadata_) == ((3, 4), "columns", {"note": "kept"})
    assert np.isfinite(som.partial_fit(expected).codebook_).all()


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_classifier_gives_the_same_results(version, tmp_path):
    stored = load(STORED / f"version-{version}-classifier.som")
    expected = pd.read_csv(STORED / f"version-{version}-classifier.csv")
    save(stored, tmp_path / "again.som")
    for model in stored, load(tmp_path / "again.som"):
        np.testing.assert_allclose(model.predict_proba(expected)[:, 1], expected.probability)
        np.testing.assert_allclose(model.som_.novelty(expected), expected.novelty)


def test_centres_that_do_not_fit_are_refused(path):
    rewrite(path, lambda _, __, tensors: tensors.update({"model.novelty.of_rows.centres": np.ones((11, 99))}))
    with pytest.raises(ValueError, match="centres of its novelty"):
        load(path)


def test_any_cut_or_altered_byte_is_noticed(path):
    content, rng = path.read_bytes(), np.random.default_rng(0)
    damaged = [content[:length] for length in (0, 7, 100, len(content) - 1)]
    for place in rng.integers(len(content), size=200):
        damaged.append(
            content[:place] + bytes([content[place] ^ 1 << rng.integers(8)]) + content[place + 1 :]
        )
    for version in damaged:
        path.write_bytes(version)
        with pytest.raises(ValueError, match=r"map\.som (is|has)"):
            load(path)


def test_foreign_and_newer_files(path):
    rewrite(path, lambda document, *_: document.update(version=4))
    with pytest.raises(ValueError, match=r"format 4.*Upgrade"):
        load(path)
    safetensors.numpy.save_file({"weights": np.ones(3)}, path)
    with pytest.raises(ValueError, match="not a somkit model"):
        load(path)


@pytest.mark.parametrize(
    "change",
    [
        lambda _, state, tensors: tensors.update({"model.codebook": np.ones((11, 6))}),
        lambda _, state, tensors: tensors.update({"model.codebook": np.ones((12, 5))}),
        lambda _, state, tensors: tensors.update({"model.codebook": np.full((12, 6), np.nan)}),
        lambda _, state, tensors: tensors.update({"model.scale": np.ones(2)}),
        lambda _, state, tensors: tensors.update({"model.shares": np.ones((6, 1))}),
        lambda _, state, tensors: tensors.pop("model.scale"),
        lambda _, state, tensors: state.update(metric="other"),
        lambda _, state, tensors: state.update(schema={"dict": [["n_columns", 10**12], ["transforms", []]]}),
        lambda document, *_: document.update(model=[1]),
    ],
)
def test_parts_that_do_not_fit_never_reach_a_kernel(path, change):
    rewrite(path, change)
    with pytest.raises(ValueError, match="damaged"):
        load(path)


def test_a_failed_save_leaves_the_old_file(path):
    before = path.read_bytes()
    with pytest.raises(NotFittedError):
        save(SOM(), path)
    som = load(path)
    som.metadata_["bad"] = object()
    with pytest.raises(TypeError, match="cannot hold"):
        save(som, path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]
