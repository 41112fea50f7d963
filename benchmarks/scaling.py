"""What scale="auto" does for a vote and for novelty, beside "standard" and a plain arcsinh.

    python benchmarks/scaling.py DATA [design|held-out]

DATA has anomalies/*.npz, each with X and y. The rules were chosen on every other table by name; the rest,
and scikit-learn's breast cancer table, were held out.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import skew
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold

from somkit import SOM, SOMClassifier

MOST_ROWS = 4000


def tables(folder, part):
    files = sorted(Path(folder, "anomalies").glob("*.npz"))[part == "held-out" :: 2]
    yield from ((file.stem, np.load(file)["X"].astype(float), np.load(file)["y"]) for file in files)
    if part == "held-out":
        yield "breast cancer", *load_breast_cancer(return_X_y=True)


def settings(X):
    skewed = np.flatnonzero(np.abs(np.nan_to_num(skew(X))) > 2).tolist()
    plain = {"scale": "standard", "transforms": dict.fromkeys(skewed, "arcsinh")}
    return {"standard": {"scale": "standard"}, "plain arcsinh": plain, "auto": {}}


def scores(X, y, parameters):
    """The AUC of the winner's vote, and that of novelty after training on normal rows, over three folds.

    Short tables get five rounds of folds.
    """
    found = []
    folds = RepeatedStratifiedKFold(n_splits=3, n_repeats=1 if len(y) > 1000 else 5, random_state=0)
    for train, test in folds.split(X, y):
        vote = SOMClassifier(SOM(**parameters), method="vote").fit(X[train], y[train])
        normal = SOM(**parameters).fit(X[train][y[train] == 0])
        said = vote.predict_proba(X[test])[:, 1], normal.novelty(X[test])
        found.append([roc_auc_score(y[test], one) for one in said])
    return np.mean(found, axis=0)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    results = {}
    for name, X, y in tables(sys.argv[1], sys.argv[2] if len(sys.argv) > 2 else "held-out"):
        rows = np.random.default_rng(0).permutation(len(X))[:MOST_ROWS]
        found = {label: scores(X[rows], y[rows], given) for label, given in settings(X[rows]).items()}
        results[name] = pd.DataFrame(found, ["vote", "novelty"]).stack()
    table = pd.DataFrame(results).T
    print(pd.concat([table, table.mean().to_frame("mean").T]).round(3).to_string())
