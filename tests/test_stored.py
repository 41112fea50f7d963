"""What release 0.3.0 stored opens, and gives what it gave. tests/stored/make.py wrote the files."""

import json
import pickle
import pickletools
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from voice import say

import somkit
from somkit import SOM, image, speech
from somkit.cli import main

STORED = Path(__file__).parent / "stored" / "0.3.0"
MODELS = ["map", "arcsinh", "classifier", "lvq", "regressor", "clustering", "limited", "both"]
NUMBERS = ["length", "width", "depth"]
TRAIN, NEW = pd.read_csv(STORED / "train.csv"), pd.read_csv(STORED / "new.csv")
ANSWERS = np.load(STORED / "answers.npz")


@pytest.mark.parametrize("name", MODELS)
def test_a_model_maps_as_it_did_and_again_once_saved_or_pickled(name, tmp_path):
    expected, stored = pd.read_csv(STORED / f"{name}-mapped.csv"), somkit.load(STORED / f"{name}.som")
    somkit.save(stored, tmp_path / "again.som")
    for model in stored, somkit.load(tmp_path / "again.som"), pickle.loads(pickle.dumps(stored)):
        mapped = somkit.map_table(model, NEW)
        pd.testing.assert_frame_equal(mapped[expected.columns], expected, check_dtype=False, rtol=1e-5)
        np.testing.assert_array_equal(somkit.Model.of(model).som_.predict(NEW), expected.unit)


@pytest.mark.parametrize("name", MODELS)
def test_a_model_keeps_what_was_said_of_it(name, capsys):
    assert main(["info", str(STORED / f"{name}.som"), "--json"]) == 0
    now, then = json.loads(capsys.readouterr().out), json.loads((STORED / f"{name}-info.json").read_text())
    assert then.pop("parameters").items() <= now["parameters"].items()
    assert [c["size"] for c in then.pop("clusters") or ()] == [c["size"] for c in now["clusters"] or ()]
    del then["model"]
    assert {key: now.get(key) for key in then} == then


def test_pickles_open_through_the_migration():
    old, rows = somkit.load_pickle(STORED / "estimators.pickle"), NEW[[*NUMBERS, "shade"]]
    for name in ("som", "stream", "regressor", "clustering"):
        np.testing.assert_allclose(old[name].predict(rows), ANSWERS[name], rtol=1e-5)
    np.testing.assert_allclose(old["classifier"].predict_proba(rows), ANSWERS["classifier"], atol=1e-5)
    np.testing.assert_allclose(old["som"].novelty(rows), ANSWERS["novelty"], atol=1e-6)
    np.testing.assert_array_equal(old["clustering"].labels_, ANSWERS["labels"])
    assert (type(old["som"]), old["som"].scale, old["som"].decay) == (
        SOM,
        "standard",
        somkit.Schedule("linear"),
    )
    assert old["stream"].partial_fit(rows).n_steps_ == 300
    assert old["unfitted"].fit(rows, NEW.kind).som_.grid_ == old["grid"]
    assert old["both"].predict(NEW).tolist() == pd.read_csv(STORED / "both-mapped.csv").prediction.tolist()
    pipeline = somkit.load_pickle(STORED / "pipeline.joblib")
    np.testing.assert_array_equal(pipeline.predict(NEW[NUMBERS].to_numpy()), ANSWERS["pipeline"])


def test_a_pickled_finding_opens_although_its_module_is_gone(tmp_path):
    finding = somkit.metrics.Finding("twisted", "what", "how")
    old = pickle.dumps(finding, 0).replace(type(finding).__module__.encode(), b"somkit.metrics.findings")
    (tmp_path / "old.pickle").write_bytes(old)
    assert somkit.load_pickle(tmp_path / "old.pickle") == finding


def test_a_new_pickle_names_nothing_inside_somkit():
    models = somkit.load_pickle(STORED / "estimators.pickle")
    texts = {
        argument for _, argument, _ in pickletools.genops(pickle.dumps(models)) if isinstance(argument, str)
    }
    assert {text for text in texts if text.startswith("somkit")} == {"somkit"}


def test_a_pickle_keeps_a_users_own_attributes():
    som = (
        SOM((2, 2), random_state=np.random.default_rng(0)).set_output(transform="pandas").fit(TRAIN[NUMBERS])
    )
    som.owner_ = "me"
    copy = pickle.loads(pickle.dumps(som))
    assert copy.owner_ == "me"
    assert copy.random_state.random() == som.random_state.random()
    pd.testing.assert_frame_equal(copy.transform(NEW), som.transform(NEW))


def test_speech_models_hear_what_they_heard():
    pickled = somkit.load_pickle(STORED / "speech.pickle")
    for model in speech.load(STORED / "words.som"), pickled["words"]:
        assert [model.recognize(say(word, 100)[0]) for word in ("aiu", "uia", "sea")] == ANSWERS[
            "words"
        ].tolist()
    for model in speech.load(STORED / "phones.som"), pickled["phones"]:
        assert model.transcribe(say("usa_ie", 100)[0]).phone.tolist() == ANSWERS["phones"].tolist()


@pytest.mark.parametrize("method", ["wavelet", "blocks"])
def test_images_decode_to_the_same_pixels(method):
    np.testing.assert_array_equal(image.decompress((STORED / f"{method}.somz").read_bytes()), ANSWERS[method])


@pytest.mark.parametrize(
    ("name", "rows", "parameters"),
    [
        ("array", TRAIN[NUMBERS].to_numpy(), {"shape": (5, 4)}),
        ("frame", TRAIN[[*NUMBERS, "shade"]], {"shape": (5, 4)}),
        (
            "long",
            np.random.default_rng(0).integers(0, 1000, (150_000, 3)) / 8,
            {"shape": (6, 6), "n_epochs": 8},
        ),
    ],
)
def test_a_checkpoint_resumes_to_a_sound_map(name, rows, parameters, tmp_path):
    path = shutil.copy(STORED / f"{name}.checkpoint", tmp_path)
    with pytest.raises(ValueError, match="other data"):
        SOM(**parameters).fit(np.random.default_rng(0).random((50, 3)), checkpoint=path)
    resumed = SOM(**parameters)
    run = resumed.iter_fit(rows, checkpoint=path)
    assert next(run).progress > 0
    list(run)
    assert resumed.score(rows) == pytest.approx(SOM(**parameters).fit(rows).score(rows), rel=0.1)
