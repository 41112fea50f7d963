"""Novelty beside Hotelling's T² and nearest neighbours, its false alarms, and its speed.

Usage: python benchmarks/monitoring.py DATA_FOLDER [plant|tables|classes|alarms|speed ...]
"""

import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.covariance import EmpiricalCovariance
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

from somkit import SOM, metrics

FAULT_STARTS = 160


def with_mean(table):
    return pd.concat([table, table.mean().rename("mean").to_frame().T])


def plant(folder):
    """Percentages: false alarms after training alone, and faulty rows caught after calibrating to 1%."""
    from scipy.stats import f

    runs = np.load(folder / "process/tennessee_eastman.npz")
    train, normal, faults = runs["train"], runs["normal"], [name for name in runs if name.startswith("fault")]
    (n, p), scaler = train.shape, StandardScaler().fit(train)
    covariance = EmpiricalCovariance().fit(scaler.transform(train))
    t2 = {name: covariance.mahalanobis(scaler.transform(runs[name])) for name in ["normal", *faults]}
    false = {"T2": np.mean(t2["normal"] > p * (n + 1) / (n - p) * f.ppf(0.99, p, n - p))}
    alarms = {"T2": {name: t2[name] > np.quantile(t2["normal"], 0.99) for name in faults}}
    for window in 1, 5, 10, 20:
        som, name = SOM(window=window).fit(train), f"window {window}"
        false[name] = np.mean(som.novelty(normal) > 0.99)
        som.calibrate_novelty(normal)
        alarms[name] = {fault: som.novelty(runs[fault]) > 0.99 for fault in faults}
    alarms = pd.DataFrame(alarms)
    table = with_mean(alarms.map(lambda run: run[FAULT_STARTS:].mean()))
    table.loc["false alarms, trained alone"] = false
    table.loc["false alarms before the faults"] = alarms.map(lambda run: run[:FAULT_STARTS].mean()).mean()
    print((100 * table).round(1))


def tables(folder):
    """The area under the ROC curve after training on half the normal rows, over five splits."""
    found = {}
    for path in sorted(folder.glob("anomalies/*.npz")):
        X, y, splits = np.load(path)["X"], np.load(path)["y"], []
        for seed in range(5):
            normal = np.random.default_rng(seed).permutation(np.flatnonzero(y == 0))
            train, test = (
                X[normal[: len(normal) // 2]],
                np.append(normal[len(normal) // 2 :], np.flatnonzero(y)),
            )
            scaler, scores = StandardScaler().fit(train), SOM(random_state=0).fit(train).novelty(X[test])
            near = NearestNeighbors(n_neighbors=5).fit(scaler.transform(train))
            fifth = near.kneighbors(scaler.transform(X[test]))[0][:, -1]
            splits.append(
                [
                    *(roc_auc_score(y[test], each) for each in (scores, fifth)),
                    np.mean(scores[y[test] == 0] > 0.99),
                ]
            )
        found[path.stem] = np.mean(splits, axis=0)
    table = pd.DataFrame(found, ["somkit", "5 neighbours", "false alarms"]).T
    print(with_mean(table).round(3))


def classes(folder):
    """Each class in turn is left out of a map of half the rows, and looked for among the others."""
    gas, problems = np.load(folder / "odour/gas_sensors.npz"), {}
    for path, label in (
        ("digits/pendigits", "digit"),
        ("phonemes/deterding_vowels", "vowel"),
        ("cytometry/cells", "population"),
    ):
        frame = (
            pd.read_csv(folder / f"{path}.csv")
            .dropna()
            .drop(columns=["split", "speaker", "Time"], errors="ignore")
        )
        problems[path] = frame.drop(columns=label).to_numpy(), frame[label].to_numpy()
    found = {}
    for name, (X, y) in (problems | {"gas": (gas["X"], gas["gas"])}).items():
        order, (labels, counts) = (
            np.random.default_rng(0).permutation(len(X)),
            np.unique(y, return_counts=True),
        )
        found[name] = pd.DataFrame(
            [left_out(X[order], y[order], label) for label in labels[counts >= 50]]
        ).mean()
    print(pd.DataFrame(found).T.round(3))


def left_out(X, y, label):
    som, rows, new = SOM(random_state=0).fit(X[::2][y[::2] != label]), X[1::2], y[1::2] == label
    # One column of each known row is moved by four of its standard deviations.
    faulty = rows[~new] + 4 * X.std(axis=0) * np.eye(X.shape[1])[np.arange((~new).sum()) % X.shape[1]]
    scores, moved = som.novelty(rows), np.arange(len(faulty)) % X.shape[1]
    caught = som.novelty(faulty) > 0.99
    named = np.mean((som.novelty_by_column(faulty).argmax(axis=1) == moved)[caught])
    shares = {"known": scores[~new], "new class": scores[new], "faulty": som.novelty(faulty)}
    return {name: np.mean(some > 0.99) for name, some in shares.items()} | {
        "named": named,
        "area": roc_auc_score(new, scores),
    }


def alarms(folder):
    """The percentage of 1,500 unseen rows whose novelty passes 0.99, over four random splits."""
    rng, shape = np.random.default_rng(0), (4500, 1500)
    sales = (rng.random(shape) < rng.beta(0.3, 20, 1500)) * rng.gamma(2, 40, shape)
    problems = {
        "MNIST": np.load(folder / "digits/mnist.npz")["X"],
        "gas": np.load(folder / "odour/gas_sensors.npz")["X"],
        "credit cards": pd.read_csv(folder / "business/credit_cards.csv")
        .select_dtypes("number")
        .dropna(axis=1, how="all")
        .to_numpy(),
        "Cauchy": rng.standard_cauchy((4500, 100)),
        "sales": sales,
        "sales, 100 columns": sales[:, :100],
    }

    def passed(X, n_rows, seed):
        order = np.random.default_rng(seed).permutation(len(X))
        return SOM(random_state=0).fit(X[order[:n_rows]]).novelty(X[order[-1500:]]) > 0.99

    found = {
        name: {n: 100 * np.mean([passed(X, n, seed) for seed in range(4)]) for n in (100, 300, 1000, 3000)}
        for name, X in problems.items()
    }
    print(pd.DataFrame(found).T.round(1))


def speed(folder):
    """Milliseconds, the best of three. The peers only score, and the neighbours are timed on a sample."""
    problems = {
        "plant": np.load(folder / "process/tennessee_eastman.npz")["train"],
        "cells": pd.read_parquet(folder / "cytometry/gated_hipc.parquet").select_dtypes("number").to_numpy(),
        "cover": np.load(folder / "large/cover.npz")["X"],
        "MNIST": np.load(folder / "digits/mnist.npz")["X"].astype(np.float32),
    }
    found = {}
    for name, X in problems.items():
        som, runs = SOM(), []
        steps = {"fit": som.fit, "first use": lambda X, som=som: som.novelty(X[:1]), "predict": som.predict}
        steps |= {"novelty": som.novelty, "by column": som.novelty_by_column}
        steps["verdict"] = partial(metrics.diagnose, som)
        scaled = StandardScaler().fit_transform(X)
        near, cloud = (
            NearestNeighbors(n_neighbors=5, n_jobs=-1).fit(scaled),
            EmpiricalCovariance().fit(scaled),
        )
        for _ in range(3):
            runs.append({step: milliseconds(call, X) for step, call in steps.items()})
        times = found[f"{name} {X.shape}"] = pd.DataFrame(runs).min()
        times["T2"] = milliseconds(cloud.mahalanobis, scaled)
        times["5 neighbours"] = (
            milliseconds(near.kneighbors, few := scaled[:: len(X) // 5000 + 1]) * len(X) / len(few)
        )
    print(pd.DataFrame(found).T.round(1))


def milliseconds(call, X):
    start = time.perf_counter()
    call(X)
    return 1000 * (time.perf_counter() - start)


if __name__ == "__main__":
    pd.set_option("display.width", 160, "display.max_columns", 20)
    parts = {part.__name__: part for part in (plant, tables, classes, alarms, speed)}
    for part in sys.argv[2:] or parts:
        parts[part](Path(sys.argv[1]))
