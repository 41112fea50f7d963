"""What convenience and a first run cost: `python benchmarks/overheads.py DATA_FOLDER`."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import datasets
import numpy as np
import pandas as pd

from somkit import SOM


def compare(name, first, second, rounds=5):
    """The calls take turns, so that a busy moment slows both."""
    times = np.array([[timeit.timeit(call, number=1) for call in (first, second)] for _ in range(rounds + 1)])
    one, other = times[1:].min(axis=0)
    print(f"{name:46}{one:8.3f} s{other:8.3f} s{other / one:6.2f}", flush=True)


def awkward_frame(rows):
    """Two columns made skewed, 2% of the cells missing, and two more columns of text."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rows.astype(np.float64)).add_prefix("x")
    kinds = pd.qcut(frame.x2 + rng.normal(size=len(frame)), 4, labels=list("abcd")).astype(str)
    sides = np.where(frame.x3 > 0, "high", "low")
    frame = frame.assign(x0=np.exp(frame.x0), x1=np.exp(frame.x1))
    return frame.mask(rng.random(frame.shape) < 0.02).assign(kind=kinds, side=sides)


def frames(folder):
    print(f"{'':46}{'array':>10}{'frame':>10} ratio")
    rows, shape = datasets.speed_table(folder, "cover")
    frame = awkward_frame(rows)
    for n_epochs in "auto", 10:
        awkward = SOM(shape, transforms={"x0": "log"}, n_epochs=n_epochs).fit(frame)
        features = awkward.rows(frame).all_rows()
        array = np.where(np.isnan(features), np.nanmean(features, axis=0), features)
        plain = SOM(shape, scale="standard", n_epochs=n_epochs)
        compare(f"fit, n_epochs={n_epochs}", partial(plain.fit, array), partial(awkward.fit, frame))
    compare("predict", partial(plain.predict, array), partial(awkward.predict, frame))


def scales():
    print(f"\n{'':46}{'standard':>10}{'auto':>10} ratio")
    for size in (300, 5), (10_000, 100), (300_000, 10):
        rows = np.random.default_rng(0).normal(size=size)
        fits = (partial(SOM((12, 12), scale=scale).fit, rows) for scale in ("standard", "auto"))
        compare("fit, normal columns, {:,} x {}".format(*size), *fits)


def first_runs(folder):
    print(f"\n{'':46}{'first':>10}{'later':>10} ratio")
    labels = {
        "tables/penguins.csv": "species",
        "phonemes/lvqpak.csv": "phoneme",
        "digits/pendigits.csv": "digit",
    }
    for file, label in labels.items():
        path = str(Path(folder, file).resolve())
        script = f"import pandas, somkit; somkit.SOM().fit_predict(pandas.read_csv({path!r}))"
        train = f"--label {label} --clusters auto --report r.html -o m.som".split()
        for name, line in ("script", ["-c", script]), ("train", ["-m", "somkit", "train", path, *train]):
            with tempfile.TemporaryDirectory() as empty:
                first, later = (seconds(line, empty) for _ in range(2))
            print(f"{name + ', ' + file:46}{first:8.1f} s{later:8.1f} s{first / later:6.2f}", flush=True)


def seconds(line, folder):
    start, environment = time.perf_counter(), os.environ | {"NUMBA_CACHE_DIR": folder}
    subprocess.run([sys.executable, *line], cwd=folder, env=environment, check=True, capture_output=True)
    return time.perf_counter() - start


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    frames(data)
    scales()
    first_runs(data)
