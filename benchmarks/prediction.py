"""The predictors beside SVC and 5-NN: python benchmarks/prediction.py [PART ...] [--data FOLDER]

The parts are classes, others, numbers, novelty and alarms (which need the data folder), faults, speed and
latency. Every model has its default settings. The peers get standardised columns, as the map does, and gaps
filled with the mean.
"""

import argparse
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.impute import SimpleImputer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, KFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from somkit import SOM, SOMClassifier, SOMRegressor, metrics

SCIKIT_LEARN_SETS = "iris", "wine", "breast_cancer", "digits"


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


def others(folder):
    """Accuracy over three folds on more sets. Peterson and Barney's speakers are kept apart."""
    vowels = pd.read_csv(folder / "phonemes/peterson_barney.csv")
    cells = pd.read_csv(folder / "cytometry/cells.csv").query("population != 'Unlabeled'")
    mnist = np.load(folder / "digits/mnist.npz")
    problems = {
        **{name: getattr(datasets, f"load_{name}")(return_X_y=True) for name in SCIKIT_LEARN_SETS},
        "MNIST, 3,000 rows": (mnist["X"][:3000], mnist["y"][:3000]),
        "cytometry gates": (cells.drop(columns=["Time", "population"]), cells.population),
        "Peterson and Barney": (vowels.filter(regex=r"^f\d"), vowels.vowel),
    }
    models = {
        "smooth": SOMClassifier(random_state=0),
        "SVC": peer(SVC()),
        "5-NN": peer(KNeighborsClassifier()),
    }
    rows = {}
    for name, (X, y) in problems.items():
        groups = vowels.speaker if name == "Peterson and Barney" else np.arange(len(y))
        folds = list(GroupKFold(3, shuffle=True, random_state=0).split(X, y, groups))
        rows[name] = {key: cross_val_score(model, X, y, cv=folds).mean() for key, model in models.items()}
    show(rows)


def numbers(folder):
    gas = np.load(folder / "odour/gas_sensors.npz")
    vowels = pd.read_csv(folder / "phonemes/peterson_barney.csv")
    birds = pd.read_csv(folder / "tables/penguins.csv").dropna(subset="body_mass_g")
    problems = {
        "diabetes": datasets.load_diabetes(return_X_y=True),
        "penguins' mass": (pd.get_dummies(birds.drop(columns="body_mass_g"), dtype=float), birds.body_mass_g),
        "gas concentration": (gas["X"], gas["ppm"]),
        "first formant": (vowels[["f0", "f2", "f3"]], vowels.f1),
        "Friedman 1": datasets.make_friedman1(2000, noise=1, random_state=1),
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
    """Each class in turn is left out of a map of the even rows, and looked for among the odd ones."""
    cells = pd.read_csv(folder / "cytometry/cells.csv").dropna()
    problems = {name.split(",")[0]: (X, y) for name, X, y, _ in published_splits(folder)}
    problems["cytometry"] = cells.drop(columns=["Time", "population"]).to_numpy(), cells.population.to_numpy()
    rows = {}
    for name, (X, y) in problems.items():
        labels, counts = np.unique(y, return_counts=True)
        by_class = {label: left_out(X, y, label) for label in labels[counts >= 50]}
        rows[name] = pd.DataFrame(by_class).mean(axis=1)
        if name == "gas":
            show(by_class)
    show(rows)


def left_out(X, y, label):
    som, rows, new = SOM(random_state=0).fit(X[::2][y[::2] != label]), X[1::2], y[1::2] == label
    # One column of each known row is moved by four of its standard deviations.
    columns = np.eye(X.shape[1])[np.arange((~new).sum()) % X.shape[1]]
    faulty, found = rows[~new] + 4 * X.std(axis=0) * columns, {}
    for how in "", ", plain":
        scores = som.novelty(rows)
        found |= {
            f"known{how}": np.mean(scores[~new] > 0.99),
            f"new{how}": np.mean(scores[new] > 0.99),
            f"faulty{how}": np.mean(som.novelty(faulty) > 0.99),
            f"area under ROC{how}": roc_auc_score(new, scores),
        }
        som.spreads_ = None
    return found


def alarms(folder):
    """The percentage of 1,500 unseen rows whose novelty passes 0.99, over eight random splits."""
    mnist, rng = np.load(folder / "digits/mnist.npz")["X"], np.random.default_rng(0)
    shape = 4500, 1500
    problems = {
        "MNIST": (mnist, "standard"),
        "MNIST, unscaled": (mnist, None),
        "gas": (np.load(folder / "odour/gas_sensors.npz")["X"], "standard"),
        "Cauchy": (rng.standard_cauchy((4500, 100)), "standard"),
        "sales": ((rng.random(shape) < rng.beta(0.3, 20, 1500)) * rng.gamma(2, 40, shape), "standard"),
    }
    problems["sales, 100 columns"] = problems["sales"][0][:, :100], "standard"

    def passed(X, scale, n_rows, seed):
        order = np.random.default_rng(seed).permutation(len(X))
        return SOM(scale=scale, random_state=0).fit(X[order[:n_rows]]).novelty(X[order[-1500:]]) > 0.99

    sizes, rows = (100, 300, 1000, 3000), {}
    for name, problem in problems.items():
        rows[name] = {n: 100 * np.mean([passed(*problem, n, seed) for seed in range(8)]) for n in sizes}
    show(rows, mean=False)


def faults():
    """What foreseeing the scaling costs on ten lognormal columns. Scaling beforehand turns it off."""

    def passed(n_rows, seed):
        rng = np.random.default_rng(seed)
        X, normal, faulty = rng.lognormal(0, 1.5, (3, 1000, 10))
        X, faulty[:, 0] = X[:n_rows], rng.uniform(200, 300, 1000)
        own, scaler = SOM(random_state=0).fit(X), StandardScaler()
        scaled = SOM(scale=None, random_state=0).fit(scaler.fit_transform(X))
        return [
            100 * np.mean(scores > 0.99)
            for rows in (normal, faulty)
            for scores in (own.novelty(rows), scaled.novelty(scaler.transform(rows)))
        ]

    names = "false alarms", "false alarms, scaled beforehand", "caught", "caught, scaled beforehand"
    means = {n: np.mean([passed(n, seed) for seed in range(100)], axis=0) for n in (80, 200, 400)}
    show({n: dict(zip(names, found, strict=True)) for n, found in means.items()}, mean=False)


LARGE = {
    "blobs": partial(datasets.make_blobs, n_features=32, centers=10, cluster_std=7),
    "tangled": partial(datasets.make_classification, n_features=20, n_informative=10, n_classes=5),
    "sphere": datasets.make_hastie_10_2,
    "wide": partial(datasets.make_classification, n_features=100, n_informative=20, weights=[0.9]),
    "apart": partial(datasets.make_blobs, n_features=32, centers=10),
}


def timed(model, X, y, n_rows, step):
    """Fit on `n_rows`. The time to predict every `step`th of the last 100,000 is scaled up to all."""
    start = time.perf_counter()
    model.fit(X[:n_rows], y[:n_rows])
    fitted = time.perf_counter()
    said = model.predict(X[100_000::step])
    seconds = np.array([fitted - start, (time.perf_counter() - fitted) * step])
    return seconds, np.mean(said[:: 20 // step] == y[100_000::20])


def speed(problem, svc_rows):
    """Below 100,000 rows, SVC's times grow on as they did from half as many, but at most as a square."""
    X, y = LARGE[problem](n_samples=200_000, random_state=1)
    SOMClassifier().fit(X[:3000], y[:3000]).predict(X[:3000])
    rows = {"somkit": timed(SOMClassifier(random_state=0), X, y, 100_000, 1)}
    if svc_rows:
        seconds, accuracy = timed(peer(SVC()), X, y, svc_rows, 20)
        if svc_rows < 100_000:
            growth = seconds / timed(peer(SVC()), X, y, svc_rows // 2, 20)[0]
            seconds *= growth.clip(1, [4, 2]) ** np.log2(100_000 / svc_rows)
        rows[f"SVC from {svc_rows:,} rows"] = seconds, accuracy
    show(
        {
            f"{problem}, {name}": {"fit, s": seconds[0], "predict, s": seconds[1], "accuracy": accuracy}
            for name, (seconds, accuracy) in rows.items()
        },
        mean=False,
    )


def latency():
    X, y = datasets.load_digits(return_X_y=True)
    model, row = SOMClassifier().fit(X, y), X[:1]
    som, regressor = model.som_, SOMRegressor().fit(X, y)
    calls = som.predict, som.novelty, som.novelty_by_column, regressor.predict, model.predict
    for call in calls:
        seconds = np.median(timeit.repeat(partial(call, row), number=1, repeat=1000))
        print(f"{type(call.__self__).__name__}.{call.__name__}, one row: {seconds * 1e6:.0f} microseconds")
    seconds = np.median(timeit.repeat(partial(model.fit, X[:470], y[:470]), number=1, repeat=5))
    print(f"SOMClassifier.fit, 470 rows: {seconds:.3f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--data", type=Path, metavar="FOLDER")
    parser.add_argument("--problems", nargs="+", choices=LARGE, default=list(LARGE))
    parser.add_argument("--svc-rows", type=int, default=100_000, help="in speed; fewer are extrapolated")
    options = parser.parse_args()
    on_data = {"classes": classes, "others": others, "numbers": numbers, "novelty": novelty, "alarms": alarms}
    for part in options.parts or [*(on_data if options.data else []), "faults", "speed", "latency"]:
        if part == "faults":
            faults()
        elif part == "speed":
            for problem in options.problems:
                speed(problem, min(options.svc_rows, 100_000))
        elif part == "latency":
            latency()
        elif part in on_data and options.data:
            on_data[part](options.data)
        else:
            parser.error(f"{part} needs --data" if part in on_data else f"there is no part {part}")


if __name__ == "__main__":
    main()
