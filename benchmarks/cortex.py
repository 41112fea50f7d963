"""Time the biological model and measure how well its maps are ordered: python benchmarks/cortex.py [DATA]"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_iris

from somkit import classic, cortex, metrics, plot

SQUARE = np.random.default_rng(0).random((3000, 2))


def timed(job, *arguments):
    start = time.perf_counter()
    return job(*arguments), time.perf_counter() - start


def measure_maps(name, X, n_seeds, shape=(12, 12), **settings):
    results = []
    for seed in range(n_seeds):
        model, seconds = timed(cortex.BubbleMap(shape, seed, **settings).fit, X)
        results.append((metrics.topographic_error(model.som_, X), -model.som_.score(X), seconds))
    errors, distances, seconds = np.transpose(results)
    print(
        f"{name:<28} TE {errors.mean():.3f} (worst {errors.max():.3f})  QE {distances.mean():.3f}  "
        f"{np.median(seconds):.2f} s"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="a folder with phonemes/peterson_barney.csv")
    parser.add_argument("--seeds", type=int, default=20)
    arguments = parser.parse_args()
    cortex.BubbleMap((2, 2)).fit(SQUARE)  # loads or compiles the kernels
    measure_maps("unit square", SQUARE, arguments.seeds, scale=None)
    fixed = {"width": (6, 2.25), "learning_rate": (0.3, 0.02), "gain": 0.4, "scale": None}
    measure_maps("unit square, fixed gain", SQUARE, arguments.seeds, **fixed)
    measure_maps("iris", load_iris().data, arguments.seeds)
    measure_maps("iris, fixed gain", load_iris().data, arguments.seeds, gain=0.4)
    if arguments.data:
        formants = pd.read_csv(arguments.data / "phonemes/peterson_barney.csv")[["f0", "f1", "f2", "f3"]]
        measure_maps("Peterson-Barney formants", formants, arguments.seeds)
    measure_maps("unit square, 30 x 30", SQUARE, 1, (30, 30), scale=None)

    for side in (20, 200):
        sheet = cortex.Sheet((side, side))
        _, seconds = timed(sheet.run, sheet.bump(), 20)
        print(f"{side} x {side} sheet, 20 time units: {len(sheet.bubbles())} bubble, {seconds:.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        _, seconds = timed(
            plot.animate_training, classic.epochwise((10, 10)), SQUARE, Path(folder, "net.gif")
        )
    print(f"Training a 10 x 10 map into a GIF: {seconds:.2f} s")


if __name__ == "__main__":
    main()
