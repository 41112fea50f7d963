"""Writes one stored file of each kind, and what the installed release answers from them.

    python tests/stored/make.py tests/stored/VERSION

Run it once for each release, and never again for that folder: later releases must open what it wrote.
"""

import contextlib
import io
import os
import pickle
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

import somkit
from somkit import SOM, SOMClassifier, SOMClustering, SOMRegressor, image, speech
from somkit.cli import main

sys.path.insert(0, str(Path(__file__).parents[1]))
from voice import say

COMMON = "--shape 5x4 --missing=-200 --missing unknown --include day"
TRAINED = {
    "map": f"{COMMON} --ignore kind,size",
    "arcsinh": f"{COMMON} --ignore kind --arcsinh 150 --sample-weight size",
    "classifier": f"{COMMON} --ignore size --label kind --arcsinh 150",
    "lvq": f"{COMMON} --ignore size --label kind --method lvq --metric manhattan",
    "regressor": f"{COMMON} --ignore kind --target size --scale range",
    "clustering": f"{COMMON} --ignore kind,size --clusters auto --arcsinh 150",
    "limited": f"{COMMON} --ignore kind,size --clusters 4 --max-size 45",
    "both": f"{COMMON} --ignore size --label kind --clusters 3",
}
NUMBERS = ["length", "width", "depth"]


def table(n_rows, seed):
    rng = np.random.default_rng(seed)
    kind = rng.integers(3, size=n_rows)
    rows = pd.DataFrame(np.exp(4 + rng.normal(0, 0.4, (n_rows, 3)) + 2 * np.eye(3)[kind]), columns=NUMBERS)
    rows = rows.round(2).assign(
        shade=np.where(rng.random(n_rows) < 0.8, np.array(["red", "green", "blue"])[kind], "unknown"),
        day=pd.Timestamp("2024-01-01") + pd.to_timedelta(40 * kind + rng.integers(60, size=n_rows), "D"),
        size=(1 + kind + rng.random(n_rows)).round(2),
        kind=np.array(["ant", "bee", "fly"])[kind],
    )
    rows.loc[rng.random(n_rows) < 0.1, "width"] = -200
    return rows


def run(command):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        assert main(command.split()) == 0
    return printed.getvalue()


def models():
    for name, options in TRAINED.items():
        run(f"train train.csv -o {name}.som {options}")
        run(f"map {name}.som new.csv -o {name}-mapped.csv")
        Path(f"{name}-info.json").write_text(run(f"info {name}.som --json"))


def pickles(rows, new):
    X, features = rows[NUMBERS], [*NUMBERS, "shade"]
    fitted = {
        "som": SOM((5, 4), decay=somkit.Schedule("linear")).fit(rows[features]),
        "stream": SOM((3, 3), random_state=0).partial_fit(rows[features]),
        "classifier": SOMClassifier(SOM((5, 4))).fit(rows[features], rows.kind),
        "regressor": SOMRegressor(SOM((5, 4))).fit(rows[features], rows["size"]),
        "clustering": SOMClustering(3, som=SOM((5, 4))).fit(rows[features]),
    }
    answers = {name: model.predict(new[features]) for name, model in fitted.items()}
    answers["classifier"] = fitted["classifier"].predict_proba(new[features])
    answers["novelty"], answers["labels"] = fitted["som"].novelty(new[features]), fitted["clustering"].labels_
    others = {
        "unfitted": SOMClassifier(SOM((2, 3))),
        "both": somkit.load("both.som"),
        "grid": somkit.Grid((2, 3)),
    }
    Path("estimators.pickle").write_bytes(pickle.dumps(fitted | others))
    pipeline = make_pipeline(MinMaxScaler(), SOM((4, 4))).fit(X.to_numpy())
    joblib.dump(pipeline, "pipeline.joblib", compress=3)
    return answers | {"pipeline": pipeline.predict(new[NUMBERS].to_numpy())}


def checkpoints(rows):
    for name, given in {"array": rows[NUMBERS].to_numpy(), "frame": rows[[*NUMBERS, "shade"]]}.items():
        for epoch, _ in enumerate(SOM((5, 4)).iter_fit(given, checkpoint=f"{name}.checkpoint")):
            if epoch == 6:
                break
    # Long enough to be cut into several blocks.
    long = np.random.default_rng(0).integers(0, 1000, (150_000, 3)) / 8
    for epoch, _ in enumerate(SOM((6, 6), n_epochs=8).iter_fit(long, checkpoint="long.checkpoint")):
        if epoch == 3:
            break
    return {"frame_error": -SOM((5, 4)).fit(rows[[*NUMBERS, "shade"]]).score(rows)}


def voices():
    words = ["aiu", "uia", "sea"]
    by_word = speech.PhoneticMap(SOM((5, 5))).fit([say(w, n)[0] for n, w in enumerate(words * 2)], words * 2)
    sounds, phones = zip(*(say("_aisue_easiu_", seed) for seed in range(3)), strict=True)
    by_phone = speech.PhoneticMap(SOM((5, 5))).fit(sounds, phones=phones)
    speech.save(by_word, "words.som")
    speech.save(by_phone, "phones.som")
    Path("speech.pickle").write_bytes(pickle.dumps({"words": by_word, "phones": by_phone}))
    return {
        "words": [by_word.recognize(say(word, 100)[0]) for word in words],
        "phones": by_phone.transcribe(say("usa_ie", 100)[0]).phone.tolist(),
    }


def pictures():
    y, x = np.mgrid[:96, :128]
    waves = np.stack([np.sin(x / 5 + y / 9), np.cos(x * y / 400), (x // 16 + y // 12) % 2 - 0.5], axis=2)
    pixels = (128 + 90 * waves + np.random.default_rng(0).normal(0, 6, waves.shape)).clip(0, 255)
    answers = {}
    for method in ("wavelet", "blocks"):
        Path(f"{method}.somz").write_bytes(data := image.compress(pixels.astype(np.uint8), method=method))
        answers[method] = np.asarray(image.decompress(data))
    return answers


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    table(150, 0).to_csv("train.csv", index=False)
    table(150, 1).to_csv("new.csv", index=False)
    rows, new = pd.read_csv("train.csv"), pd.read_csv("new.csv")
    models()
    np.savez_compressed("answers.npz", **pickles(rows, new), **checkpoints(rows), **voices(), **pictures())
