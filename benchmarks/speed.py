"""Time somkit beside its fastest peers on ten real tables: `python benchmarks/speed.py DATA_FOLDER`.

Each package runs in a process of its own, on the same rows, grid and cores, after a warm-up. The time
is the best of several runs of the public call.
"""

import argparse
import multiprocessing
import os
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from statistics import geometric_mean

import chart
import datasets
import judge
import numpy as np
from contenders import TASKS, somkit_batch

ONLINE_TERMS = 1_000_000_000  # numbasom takes about half a second for these
JUDGED_DISTANCES = 20_000_000


@cache
def best_time(prepare, path, shape, n_rows, *codebook_path):
    """Seconds and the result."""
    call = prepare(np.load(path)[:n_rows], shape, *map(np.load, codebook_path))
    times = []
    while len(times) < 3 or (sum(times[1:]) < 0.7 and len(times) < 50):
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return min(times[1:]), result


def import_from(folder):
    sys.path.insert(0, str(folder))


def quality(task, package, rows, shape, codebook, result):
    step = max(1, len(rows) * shape[0] * shape[1] // JUDGED_DISTANCES)
    if task == "predict":
        return f"{np.mean(result[::step] == judge.two_nearest(rows[::step], codebook)[0][:, 0]):.2%} exact"
    hexagonal = task == "default" and package != "fastersom"
    positions = judge.hexagonal_positions(shape) if hexagonal else judge.square_positions(shape)
    return "QE {:.4f} TE {:.4f}".format(*judge.errors(rows[::step], result, positions))


def compare(task, name, rows, shape, folder, processes):
    """Print a line for each package, and return the peer's time over that of each somkit."""
    ours, peer, theirs = TASKS[task]
    n_rows = (
        min(len(rows), ONLINE_TERMS // (rows[0].size * shape[0] * shape[1])) if task == "online" else None
    )
    n_rows = n_rows and max(n_rows, shape[0] * shape[1])
    job, codebook, seconds = (folder / f"{name}.npy", shape, n_rows), None, {}
    if task == "predict":
        codebook = processes["somkit"].submit(best_time, somkit_batch, *job).result()[1]
        np.save(path := folder / f"{name}-units.npy", codebook)
        job += (path,)
    for package in [peer, *(package for package in ("somkit", "baseline") if package in processes)]:
        prepare = theirs if package == peer else ours
        seconds[package], result = processes[package].submit(best_time, prepare, *job).result()
        remark = "" if task == "online" else quality(task, package, rows, shape, codebook, result)
        ratio = seconds[peer] / seconds[package]
        print(
            f"{task:8}{name:12}{package:10}{seconds[package] * 1e3:9.2f} ms{ratio:6.1f}x  {remark}",
            flush=True,
        )
    return {package: seconds[peer] / time for package, time in seconds.items() if package != peer}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--tables", nargs="+", choices=datasets.SPEED_TABLES | datasets.HELD_OUT_TABLES)
    parser.add_argument("--held-out", action="store_true", help="eight other tables")
    parser.add_argument("--baseline", type=Path, metavar="SRC", help="also time the somkit in this folder")
    parser.add_argument("--chart", type=Path, metavar="PNG", help="draw the ratios")
    options = parser.parse_args()
    for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # they halve the speed of the peers' NumPy
        os.environ.pop(variable, None)

    ratios = defaultdict(lambda: defaultdict(dict))
    with ExitStack() as stack:
        folder, spawn = (
            Path(stack.enter_context(tempfile.TemporaryDirectory())),
            multiprocessing.get_context("spawn"),
        )
        packages = {"somkit", *(TASKS[task][1] for task in options.tasks)}
        processes = {package: stack.enter_context(ProcessPoolExecutor(1, spawn)) for package in packages}
        if options.baseline:
            process = ProcessPoolExecutor(1, spawn, import_from, (options.baseline,))
            processes["baseline"] = stack.enter_context(process)
        for name in options.tables or (
            datasets.HELD_OUT_TABLES if options.held_out else datasets.SPEED_TABLES
        ):
            rows, shape = datasets.speed_table(options.data, name)
            np.save(folder / f"{name}.npy", rows)
            for task in options.tasks:
                for package, ratio in compare(task, name, rows, shape, folder, processes).items():
                    ratios[package][task][name] = ratio
    print("\nThe peer's time over somkit's: geometric mean, and least")
    for package, tasks in ratios.items():
        for task, each in tasks.items():
            print(f"{task:8}{package:10}{geometric_mean(each.values()):6.1f}{min(each.values()):6.1f}")
    if options.chart:
        chart.draw(ratios["somkit"], options.chart)


if __name__ == "__main__":
    main()
