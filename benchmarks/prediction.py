"""The predictors beside SVC and 5-NN: python benchmarks/prediction.py [PART ...] [--data FOLDER]

The parts are classes, numbers and novelty (which need the data folder), and speed. Every model has its
default settings. The peers get standardised columns, as the map does, and gaps filled with the mean.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.impute import SimpleImputer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from somkit import SOM, SOMClassifier, SOMRegressor, metrics


def peer(model):
    return make_pipeline(SimpleImputer(), StandardScaler(), model)


def show(rows, mean=True):
    table = pd.DataFrame.from_dict(rows, orient="index")
    if mean:
        table.loc["mean"] = table.mean()
    print(table.to_string(float_format="{:.3f}".format), end="\n\n", flush=True)


def published_splits(folder):
    """The name, the rows, their classes, and which of them are for training."""
    gas = np.load(folder / "odour/gas_sensors.npz")
    yield "gas, even rows to odd", gas["X"], gas["gas"], np.arange(len(gas["X"])) % 2 == 0
    yield "gas, batches 1-3 to later", gas["X"], gas["gas"], gas["batch"] <= 3
    for name, file, label in (
        ("Deterding vowels", "phonemes/deterding_vowels.csv", "vowel"),
        ("LVQ_PAK phonemes", "phonemes/lvqpak.csv", "phoneme"),
        ("pendigits", "digits/pendigits.csv", "digit"),
    ):
        table = pd.read_csv(folder / file)
        X = table.filter(regex=r"^[xyc]\d").to_numpy()
        yield name, X, table[label].to_numpy(), (table.split == "train").to_numpy()
    spectra = np.load(folder / "phonemes/timit_spectra.npz")
    yield "TIMIT spectra", spectra["X"], spectra["y"], spectra["split"] == "train"


def log_loss(model, X, y):
    """A class that training never saw counts as a probability of 1e-15."""
    given = (model.predict_proba(X) * (model.classes_ == y[:, None])).sum(axis=1)
    return -np.log(given.clip(1e-15)).mean()


def classes(folder):
    accuracy, honesty, order = {}, {}, {}
    for name, X, y, train in published_splits(folder):
        seen, unseen = (X[train], y[train]), (X[~train], y[~train])
        maps = {how: SOMClassifier(method=how, random_state=0) for how in ("smooth", "lvq", "vote")}
        models = {**maps, "SVC": peer(SVC()), "5-NN": peer(KNeighborsClassifier())}
        accuracy[name] = {key: model.fit(*seen).score(*unseen) for key, model in models.items()}
        folds = list(KFold(5, shuffle=True, random_state=0).split(seen[0]))
        platt = peer(CalibratedClassifierCV(SVC(), cv=folds, ensemble=False))
        honesty[name] = {
            "log loss": log_loss(maps["smooth"], *unseen),
            "SVC with Platt scaling": log_loss(platt.fit(*seen), *unseen),
            "mean confidence": maps["smooth"].predict_proba(unseen[0]).max(axis=1).mean(),
        }
        at_winner = maps["smooth"].unit_labels_[maps["smooth"].som_.predict(unseen[0])]
        order[name] = {
            "topographic error": metrics.topographic_error(maps["smooth"].som_, seen[0]),
            "after LVQ": metrics.topographic_error(maps["lvq"].som_, seen[0]),
            "prediction is the winner's label": np.mean(at_winner == maps["smooth"].predict(unseen[0])),
        }
    for table in accuracy, honesty, order:
        show(table)


def numbers(folder):
    gas = np.load(folder / "odour/gas_sensors.npz")
    birds = pd.read_csv(folder / "tables/penguins.csv").dropna(subset="body_mass_g")
    problems = {
        "diabetes": datasets.load_diabetes(return_X_y=True),
        "penguins' mass": (pd.get_dummies(birds.drop(columns="body_mass_g"), dtype=float), birds.body_mass_g),
        "gas concentration": (gas["X"], gas["ppm"]),
    }
    models = {
        "smooth": SOMRegressor(random_state=0),
        "vote": SOMRegressor(method="vote", random_state=0),
        "SVR": TransformedTargetRegressor(peer(SVR()), transformer=StandardScaler()),
        "5-NN": peer(KNeighborsRegressor()),
    }
    folds = KFold(5, shuffle=True, random_state=0)
    show(
        {
            name: {key: cross_val_score(model, X, y, cv=folds).mean() for key, model in models.items()}
            for name, (X, y) in problems.items()
        }
    )


def novelty(folder):
    """Each gas in turn is left out of a map of the even rows, and looked for among the odd ones."""
    gas = np.load(folder / "odour/gas_sensors.npz")
    X, names, rows = gas["X"], gas["gas"], {}
    for name in np.unique(names):
        scores = SOM(random_state=0).fit(X[::2][names[::2] != name]).novelty(X[1::2])
        new = names[1::2] == name
        rows[name] = {
            "known above 0.99": np.mean(scores[~new] > 0.99),
            "new above 0.99": np.mean(scores[new] > 0.99),
            "area under ROC": roc_auc_score(new, scores),
        }
    show(rows)


def speed(problem, with_peer):
    """Fit on 100,000 rows. SVC predicts a twentieth of the next 100,000, and its time is scaled up."""
    if problem == "blobs":
        X, y = datasets.make_blobs(200_000, 32, centers=10, cluster_std=7, random_state=1)
    else:
        X, y = datasets.make_classification(200_000, 20, n_informative=10, n_classes=5, random_state=1)
    SOMClassifier().fit(X[:3000], y[:3000]).predict(X[:3000])
    contenders = {"somkit": (SOMClassifier(random_state=0), 1), "SVC": (peer(SVC()), 20)}
    rows = {}
    for name, (model, step) in list(contenders.items())[: 1 + with_peer]:
        start = time.perf_counter()
        model.fit(X[:100_000], y[:100_000])
        fitted = time.perf_counter()
        said = model.predict(X[100_000::step])
        rows[f"{problem}, {name}"] = {
            "fit, s": fitted - start,
            "predict, s": (time.perf_counter() - fitted) * step,
            "accuracy": np.mean(said[:: 20 // step] == y[100_000::20]),
        }
    show(rows, mean=False)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--data", type=Path, metavar="FOLDER")
    parser.add_argument("--problems", nargs="+", choices=["blobs", "tangled"], default=["blobs", "tangled"])
    parser.add_argument("--without-svc", action="store_true", help="in speed, where it takes minutes")
    options = parser.parse_args()
    on_data = {"classes": classes, "numbers": numbers, "novelty": novelty}
    for part in options.parts or [*(on_data if options.data else []), "speed"]:
        if part == "speed":
            for problem in options.problems:
                speed(problem, not options.without_svc)
        elif part in on_data and options.data:
            on_data[part](options.data)
        else:
            parser.error(f"{part} needs --data" if part in on_data else f"there is no part {part}")


if __name__ == "__main__":
    main()
