"""Seconds for the measures, the verdict and the plots, through Python and the command line.

Usage: python benchmarks/judging.py [measures|plots]
"""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
from sklearn.datasets import load_wine

from somkit import SOM, metrics, plot, save


def mixture(n_rows, n_features):
    rng = np.random.default_rng(1)
    groups = rng.integers(12, size=n_rows)
    hidden = 3 * rng.normal(size=(12, 5))[groups] + rng.normal(size=(n_rows, 5))
    rows = hidden @ rng.normal(size=(5, n_features)) + rng.normal(size=(n_rows, n_features))
    return rows.astype(np.float32), groups


def seconds(call, repeats=1):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return f"{min(times):8.3f}"


def command(*arguments):
    subprocess.run([sys.executable, "-m", "somkit", *map(str, arguments)], check=True, capture_output=True)


def measures(folder):
    cases = [(SOM(), load_wine().data), (SOM((50, 50)), mixture(1_000_000, 30)[0])]
    cases = [(som, pd.DataFrame(X).add_prefix("x")) for som, X in cases]
    print(f"{'':20}{'178 x 13':>8}{'1e6 x 30':>9}")
    print(f"{'fit':20}", *(seconds(partial(som.fit, X), 2) for som, X in cases), sep=" ")
    metrics.measures(cases[1][0], cases[1][1][:3000])  # compiles
    for name in (
        "diagnose", "remember_hits", "drift", "quantization_error", "topographic_error", "explained_variance",
        "kaski_lagus_error", "distortion", "trustworthiness", "u_star_matrix", "measures",
    ):  # fmt: skip
        print(f"{name:20}", *(seconds(partial(getattr(metrics, name), som, X), 2) for som, X in cases))
    print(
        f"{'topographic_product':20}",
        *(seconds(partial(metrics.topographic_product, som)) for som, _ in cases),
    )
    print(f"{'tune':20}", *(seconds(partial(metrics.tune, SOM(random_state=0), X)) for _, X in cases))
    files = [(folder / f"{number}.som", folder / f"{number}.parquet") for number in range(2)]
    for (som, X), (model, table) in zip(cases, files, strict=True):
        save(som, model)
        X.to_parquet(table)
    print(f"{'somkit evaluate':20}", *(seconds(partial(command, "evaluate", *pair), 2) for pair in files))


def plots(folder):
    matplotlib.use("agg")
    X, groups = mixture(100_000, 100)
    maps = [SOM(shape, n_epochs=3).fit(X[:20_000]) for shape in ((10, 12), (200, 200))]
    kinds = {
        "u_matrix": plot.u_matrix,
        "hits": partial(plot.hits, X=X),
        "pies": partial(plot.pies, X=X, labels=groups),
        "planes": plot.planes,
        "overview": plot.overview,
    }
    print(f"{'':20}{'10 x 12':>9}{'200 x 200':>10}")
    for name, draw in kinds.items():
        print(
            f"{name:20}",
            *(
                seconds(lambda som=som, draw=draw: plot.save(draw(som), folder / "map.png"), 2)
                for som in maps
            ),
        )
        matplotlib.pyplot.close("all")
    for number, som in enumerate(maps):
        save(som, folder / f"{number}.som")
    runs = [
        partial(command, "plot", folder / f"{number}.som", "-o", folder / "map.png") for number in range(2)
    ]
    print(f"{'somkit plot':20}", *(seconds(run, 2) for run in runs))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for task in sys.argv[1:] or ["measures", "plots"]:
            {"measures": measures, "plots": plots}[task](Path(scratch))
