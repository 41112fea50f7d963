"""The default map beside MiniSom on real tables: `python benchmarks/quality.py DATA_FOLDER`.

Both get the same standardised rows and about 5 sqrt(n) units. MiniSom starts from the principal plane and
takes 20,000 random steps at its learning rate of 0.5, with each sigma given: 1 is its default, and its
examples use 1.5. A quarter of the rows is held out.
"""

import argparse
import math
import time

import datasets
import judge
import numpy as np
from minisom import MiniSom

from somkit import SOM


def somkit_map(rows):
    som = SOM(scale="standard", random_state=0).fit(rows)
    return som.codebook_, som.grid_.positions


def minisom_map(rows, sigma, topology):
    side = round(math.sqrt(5 * math.sqrt(len(rows))))
    som = MiniSom(side, side, rows.shape[1], sigma=sigma, topology=topology, random_seed=0)
    som.pca_weights_init(rows)
    som.train(rows, 20_000, random_order=True)
    positions = np.stack(som.get_euclidean_coordinates(), axis=-1).reshape(-1, 2)
    return som.get_weights().reshape(side * side, -1), positions


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--sigmas", nargs="*", type=float, default=[1, 1.5, 2])
    parser.add_argument("--topology", default="rectangular", choices=["rectangular", "hexagonal"])
    options = parser.parse_args()
    print(f"{'':18}{'':20}{'units':>6}{'seconds':>9}{'QE':>8}{'TE':>7}{'held-out QE':>13}{'TE':>7}")
    for name, table in datasets.real_tables(options.data).items():
        table = np.random.default_rng(1).permutation(datasets.standardized(table))
        held, rows = np.split(table, [len(table) // 4])
        somkit_map(rows[:50])
        for sigma in (None, *options.sigmas):
            start = time.perf_counter()
            result = minisom_map(rows, sigma, options.topology) if sigma else somkit_map(rows)
            seconds, package = time.perf_counter() - start, f"MiniSom, sigma {sigma:g}" if sigma else "somkit"
            errors = "{:8.3f}{:7.3f}{:13.3f}{:7.3f}".format(
                *judge.errors(rows, *result), *judge.errors(held, *result)
            )
            print(f"{name:18}{package:20}{len(result[0]):6}{seconds:9.2f}{errors}", flush=True)


if __name__ == "__main__":
    main()
