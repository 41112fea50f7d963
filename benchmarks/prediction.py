"""The predictors beside SVC and 5-NN: python benchmarks/prediction.py [PART ...] [--data FOLDER]

The parts are speed and latency, and with the data folder classes, others, numbers, parts, quantiles, several
and matching. Every model has its default settings. The peers get standardised columns, and missing cells
filled with the mean.
"""

import argparse
import time
import timeit
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.cross_decomposition import PLSRegression
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GroupKFold, KFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from somkit import SOM, SOMClassifier, SOMRegressor, metrics
from somkit.supervised import smooth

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


def log_loss(model, X, y, least=1e-15):
    """A class that training never saw counts as the `least` probability."""
    given = (model.predict_proba(X) * (model.classes_ == y[:, None])).sum(axis=1)
    return -np.log(given.clip(least)).mean()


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


def halves(n_rows, seed, most=1500):
    order = np.random.default_rng(seed).permutation(n_rows)
    return np.split(order, [min(n_rows // 2, most)])


def unseen_classes(folder, seed):
    """Sets on which the predictors were not designed. A star marks test rows from another place or time."""

    def split(name, X, y):
        train, test = halves(len(y), seed)
        return name, np.asarray(X), np.asarray(y), train, test[:3000]

    for name in "cardiotocography", "landsat", "pageblocks", "pima", "spambase", "vertebral", "yeast":
        table = np.load(folder / f"anomalies/{name}.npz")
        yield split(name, table["X"], table["y"])
    genes = pd.read_csv(folder / "layers/yeast.csv").dropna(subset="class")
    yield split("cell cycle", genes.select_dtypes("number"), genes["class"].to_numpy(str))
    for name in "samusik", "hipc":
        cells = pd.read_parquet(folder / f"cytometry/gated_{name}.parquet").dropna().query("population != ''")
        yield split(name, cells.drop(columns="population"), cells.population.to_numpy(str))
    pines = np.load(folder / "large/pines.npz")
    rows, columns = np.nonzero(pines["y"])
    X, y, black = (
        pines["X"][rows, columns],
        pines["y"][rows, columns],
        (rows // 15 + columns // 15) % 2 == seed,
    )
    yield split("pines", X, y)
    yield "pines*", X, y, np.flatnonzero(black)[::3], np.flatnonzero(~black)[::2]
    plant = np.load(folder / "process/tennessee_eastman.npz")
    faults = [name for name in plant if name.startswith("fault")]
    X, early = (
        np.vstack([plant[name][160:] for name in faults]),
        np.tile(np.arange(800) // 400 == seed, len(faults)),
    )
    yield "plant faults*", X, np.repeat(faults, 800), np.flatnonzero(early)[::3], np.flatnonzero(~early)[::2]


def unseen_numbers(folder):
    galaxies = pd.read_parquet(folder / "astronomy/galaxies.parquet")
    yield "galaxies' redshift", galaxies[list("ugrizy")].where(lambda m: m < 90), galaxies.redshift
    cards = pd.read_csv(folder / "business/credit_cards.csv").drop(columns=["CUST_ID", "TESTING"]).dropna()
    yield "credit limit", cards.drop(columns="CREDIT_LIMIT"), cards.CREDIT_LIMIT
    for name in "cover", "magic":
        table = pd.DataFrame(np.load(folder / f"large/{name}.npz")["X"]).sample(12_000, random_state=0)
        yield f"{name}, first column", table.iloc[:, 1:], table[0]
    pump = pd.read_csv(folder / "process/pump_valve.csv", sep=None, engine="python").iloc[:, 1:9]
    yield "pump temperature", pump.drop(columns="Temperature"), pump.Temperature


WITHOUT = {
    "the metric": ("next_metric", lambda first, *_: first),
    "moving the centres": ("_CENTRING_STEPS", 0),
    "log loss": ("_FINAL", smooth._FINAL._replace(n_steps=0)),
    "the mixture": ("learn_mixture", lambda *_: None),
}


def parts(folder):
    """Accuracy and log loss with one part left out at a time, over two splits of each set."""
    found = []
    for name, X, y, train, test in (problem for seed in (0, 1) for problem in unseen_classes(folder, seed)):
        som, seen = SOM(random_state=0).fit(X[train]), (X[train], y[train])
        untrained = SOM(som.grid_.shape, init="sample", n_epochs=0, random_state=0)
        models = {
            "whole": SOMClassifier(FrozenEstimator(som)).fit(*seen),
            "untrained map": SOMClassifier(untrained).fit(*seen),
        }
        for part, change in WITHOUT.items():
            with mock.patch.object(smooth, *change):
                models[f"without {part}"] = SOMClassifier(FrozenEstimator(som)).fit(*seen)
        models |= {how: SOMClassifier(FrozenEstimator(som), method=how).fit(*seen) for how in ("lvq", "vote")}
        for key, model in models.items():
            found.append((name, key, model.score(X[test], y[test]), log_loss(model, X[test], y[test], 1e-4)))
        found.append((name, "SVC", peer(SVC()).fit(*seen).score(X[test], y[test]), np.nan))
    table = pd.DataFrame(found, columns=["set", "model", "accuracy", "log loss"])
    for measure in "accuracy", "log loss":
        show(table.pivot_table(measure, "set", "model", sort=False).T.to_dict())


def quantiles(folder):
    """The share of test rows inside the 90% interval, over five splits with at most 3,000 training rows."""
    rows = {}
    for name, X, y in unseen_numbers(folder):
        shares = []
        for seed in range(5):
            train, test = halves(len(y), seed, 3000)
            model = SOMRegressor(quantiles=[0.05, 0.95], random_state=0).fit(X.iloc[train], y.iloc[train])
            low, high = model.predict_quantiles(X.iloc[test]).T
            shares.append(y.iloc[test].between(low, high).mean())
        rows[name] = {"rows": len(train), "mean": np.mean(shares), "least": min(shares), "most": max(shares)}
    show(rows, mean=False)


def several(folder):
    """Three concentrations from a spectrum, over ten splits."""
    table, found = pd.read_csv(folder / "layers/nir.csv"), []
    X, Y = table.filter(like="spectra"), table.filter(like="composition")
    SOMRegressor().fit(X, Y)
    for seed in range(10):
        train, test = map(np.sort, np.split(np.random.default_rng(seed).permutation(len(X)), [65]))
        models = {how: SOMRegressor(method=how, random_state=0) for how in ("smooth", "vote")}
        for name, model in (models | {"PLS, 8 components": PLSRegression(8)}).items():
            seconds = timeit.timeit(partial(model.fit, X.iloc[train], Y.iloc[train]), number=1)
            found.append((name, seconds, (model.predict(X.iloc[test]) - Y.iloc[test]) ** 2))
    errors = pd.concat([squares.assign(model=name, seconds=seconds) for name, seconds, squares in found])
    means = errors.groupby("model", sort=False).mean()
    show(means.assign(**{name: np.sqrt(means[name]) for name in Y}).T.to_dict(), mean=False)


def matching(folder):
    """The mean redshift of all galaxies, from a sample that favours the bright ones."""
    _, X, redshift = next(unseen_numbers(folder))
    chosen = np.random.default_rng(0).random(len(X)) < 0.5 / (1 + np.exp(1.5 * (X.i.fillna(30) - 23)))
    print(f"all {len(X):,}: {redshift.mean():.3f}; sample of {chosen.sum():,}: {redshift[chosen].mean():.3f}")
    for shape in (5, 5), (10, 10), "auto":
        match = metrics.matching_weights(SOM(shape, random_state=0).fit(X), X[chosen], X)
        print(
            shape,
            f"weighted {np.mean(match.weights * redshift[chosen]):.3f}, unmatched {match.unmatched:.1%}",
        )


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
    for call in model.som_.predict, SOMRegressor().fit(X, y).predict, model.predict:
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
    on_data = {
        part.__name__: part for part in (classes, others, numbers, parts, quantiles, several, matching)
    }
    for part in options.parts or [*(on_data if options.data else []), "speed", "latency"]:
        if part == "speed":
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
