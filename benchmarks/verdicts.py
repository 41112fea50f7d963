"""How often the verdict is right, and whether retraining keeps a map's orientation.

Usage: python benchmarks/verdicts.py DATA_FOLDER [verdicts|figures|orientation] [SEED]
"""

import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets

from somkit import SOM, metrics


def tables(folder, rng):
    for name in ("iris", "wine", "breast_cancer", "diabetes", "digits"):
        yield name, getattr(datasets, f"load_{name}")().data
    for path in sorted(folder.glob("fcps/*.csv")):
        yield path.stem, pd.read_csv(path).drop(columns="label").to_numpy()
    yield "penguins", pd.read_csv(folder / "tables/penguins.csv").drop(columns="species")
    for path in [*sorted(folder.glob("phonemes/*.csv")), folder / "digits/pendigits.csv"]:
        frame = pd.read_csv(path).drop(columns=["speaker", "digit", "vowel"], errors="ignore")
        yield path.stem, frame.select_dtypes("number").to_numpy(float)
    cells = pd.read_csv(folder / "cytometry/cells.csv").select_dtypes("number").to_numpy()
    yield "cytometry", np.arcsinh(cells / 150)
    for path in ("odour/gas_sensors.npz", "phonemes/timit_spectra.npz", "digits/mnist.npz"):
        yield Path(path).stem, rng.permutation(np.load(folder / path)["X"])[:2000].astype(float)
    seed = int(rng.integers(1000))
    yield "square", rng.random((2000, 2))
    yield "cube", rng.random((2000, 3))
    yield "30 rows", rng.normal(size=(30, 4))
    yield "noise", rng.normal(size=(1000, 30))
    yield "skewed", rng.lognormal(size=(1500, 5))
    yield "answers", rng.integers(1, 6, (500, 8)).astype(float)
    yield "swiss roll", datasets.make_swiss_roll(1500, random_state=seed)[0]
    yield "moons", datasets.make_moons(800, noise=0.05, random_state=seed)[0]
    blobs = datasets.make_blobs(3000, 12, centers=15, random_state=seed)[0]
    yield "blobs", blobs
    yield "gaps", np.where(rng.random(blobs.shape) < 0.2, np.nan, blobs)


def sound_maps(seed):
    yield "default", SOM(random_state=seed)
    yield "torus", SOM(wrap=True, random_state=seed)
    yield "ending at radius 1", SOM(radius=(5, 1), random_state=seed)
    yield "start from rows", SOM(init="sample", random_state=seed)
    yield "online", SOM(algorithm="online", random_state=seed)


def spoiled_maps(X, seed):
    """The finding that is due, how the map is spoiled, the map and its rows."""
    yield "twisted", "random start, radius 0.5", SOM(init="sample", radius=0.5, random_state=seed), X
    yield "undertrained", "one wide epoch", SOM(radius=5, n_epochs=1), X
    yield "undertrained", "one epoch at the last radius", SOM(n_epochs=1), X
    if isinstance(X, np.ndarray):
        column, wrong, wide = np.nanargmax(np.nanstd(X, axis=0)), X.copy(), X.copy()
        wrong[:: max(len(X) // 3, 100), column] = 1000 * np.nanmax(np.abs(X))
        wide[:, column] *= 1000
        yield "outliers", "standard scale, a few values 1000 times too large", SOM(scale="standard"), wrong
        yield "dominant_column", "unscaled, one column times 1000", SOM(scale=None), wide
        yield "no_structure", "each column shuffled", SOM(), np.random.default_rng(seed).permuted(X, axis=0)


def verdicts(folder, seed):
    totals, misses = Counter(), defaultdict(list)
    for name, X in tables(folder, np.random.default_rng(seed)):
        for kind, som in sound_maps(seed):
            totals[f"no alarm: {kind}"] += 1
            codes = [found.code for found in metrics.diagnose(som.fit(X), X).findings]
            if codes := [code for code in codes if code != "no_structure" or kind == "default"]:
                misses[f"no alarm: {kind}"].append(f"{name} ({', '.join(codes)})")
        for code, how, som, rows in spoiled_maps(X, seed):
            totals[f"{code}: {how}"] += 1
            diagnosis = metrics.diagnose(som.fit(rows), rows)
            codes = [found.code for found in diagnosis.findings]
            if code not in codes and not (code == "no_structure" and "no link" in diagnosis.verdict):
                misses[f"{code}: {how}"].append(f"{name} ({', '.join(codes)})")
    for kind, total in totals.items():
        print(f"{kind}: {total - len(misses[kind])} of {total}; not {', '.join(misses[kind]) or '-'}")


def figures(folder, seed):
    """The variation that a map of half the rows captures: in those, by the verdict, and in the other half."""
    found, rng = {}, np.random.default_rng(seed)
    for name, X in tables(folder, rng):
        half = rng.random(len(X)) < 0.5
        som = SOM().fit(X[half])
        said = metrics.diagnose(som, X[half]).measures["explained_variance"]
        found[name] = (
            metrics.explained_variance(som, X[half]),
            said,
            metrics.explained_variance(som, X[~half]),
        )
    table = 100 * pd.DataFrame(found, ["training rows", "verdict", "other half"]).T
    print(table.round(), table.sub(table["other half"], axis=0).abs().agg(["mean", "max"]).round(1), sep="\n")


def agreement(one, other, X):
    """The lower of the two correlations between where the maps put the rows, in x and in y."""
    places = pd.DataFrame(np.hstack([one.transform(X), other.transform(X)])).corr().to_numpy()
    return min(places[0, 2], places[1, 3])


def orientation(folder, seed):
    rng, kept = np.random.default_rng(seed), Counter()
    for name, X in tables(folder, rng):
        counts = Counter()
        for _ in range(3):
            one, other = (SOM().fit(X[rng.random(len(X)) < 0.8]) for _ in range(2))
            continued = SOM(one.grid_.shape, init=one.codebook_, radius=(2, 0.5)).fit(X)
            counts["retrained"] += int(agreement(one, other, X) > 0.5)
            counts["aligned"] += int(agreement(one, metrics.align(other, one, X), X) > 0.5)
            counts["started from the old map"] += int(agreement(one, continued, X) > 0.5)
        kept.update(counts, pairs=3)
        if min(counts.values()) < 3:
            print(name, dict(counts))
    print(dict(kept))


if __name__ == "__main__":
    folder, task, seed = [*sys.argv[1:], *["verdicts", "0"][len(sys.argv) - 2 :]]
    {"verdicts": verdicts, "figures": figures, "orientation": orientation}[task](Path(folder), int(seed))
