"""Time somkit beside its peers: `make bench`, or `python benchmarks/speed.py --help`.

Each package runs in a process of its own, on the same rows, grid and cores, after a warm-up. The time
is the best of several runs of the public call. Memory is the rise of the process's peak over the input.
"""

import argparse
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import geometric_mean

import chart
import datasets
import judge
import numpy as np
from contenders import TASKS, somkit_batch

ONLINE_WORKLOADS = ("colour", "cytometry", "pixels", "wide")
LARGE_WORKLOADS = (*ONLINE_WORKLOADS, "emergent")
JUDGED_DISTANCES = 200_000_000
AUTO = "somkit, auto epochs"


def peak_megabytes():
    if sys.platform == "linux":  # getrusage would report the parent's peak
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def timed(call):
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def run(task, name, path, shape, extra, patience):
    """Seconds, megabytes and the result; no result where the time is extrapolated from a part of the rows."""
    rows, prepare = np.load(path), TASKS[task][name]
    part = rows[: max(len(rows) // 40, shape[0] * shape[1], 2048)]
    probe = prepare(part, shape, *extra)
    call = prepare(rows, shape, *extra)
    probe()
    estimate = timed(probe)[0] * len(rows) / len(part)
    if estimate > patience and not name.startswith(("somkit", "fastersom")):
        return estimate, None, None
    if name.startswith("somkit"):
        prepare(rows[:, :2].copy(), shape, *(codebook[:, :2] for codebook in extra))()  # compiles the rest
    before = peak_megabytes()
    times = []
    while len(times) < 2 or (sum(times) < 1 and len(times) < 30):
        seconds, result = timed(call)
        times.append(seconds)
    return min(times), peak_megabytes() - before, result


def quality(task, name, rows, shape, extra, result):
    step = max(1, len(rows) * shape[0] * shape[1] // JUDGED_DISTANCES)
    if result is None:
        return "extrapolated"
    if task == "predict":
        exact = judge.two_nearest(rows[::step], extra[0])[0][:, 0]
        return f"{np.mean(result[::step] == exact):.2%} exact"
    if name in ("somkit, hexagonal", "somkit, torus", "somkit, cosine"):
        return ""
    return "QE {:.4f}, TE {:.3f}".format(*judge.errors(rows[::step], result, judge.square_positions(shape)))


def compare(task, workload, rows, shape, names, patience):
    """Print a line for each package, and return the seconds of each."""
    extra, seconds = (somkit_batch(rows, shape)(),) if task == "predict" else (), {}
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "rows.npy"), rows)
        for name in names:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                try:
                    job = process.submit(run, task, name, path, shape, extra, patience)
                    seconds[name], megabytes, result = job.result()
                except ImportError as error:
                    print(f"{task:8}{workload:12}{name:22} not installed ({error.name})")
                    continue
            memory = "" if megabytes is None else f"{megabytes:.0f} MB"
            remark = quality(task, name, rows, shape, extra, result)
            print(
                f"{task:8}{workload:12}{name:22}{seconds[name] * 1e3:12,.1f} ms{memory:>9}  {remark}",
                flush=True,
            )
    return seconds


def ratios_of(task, seconds):
    """For each line of the summary, how many times as long the fastest peer or a variant of somkit took."""
    peer = min((time for name, time in seconds.items() if not name.startswith("somkit")), default=None)
    for name, ours in seconds.items():
        if name in ("somkit", AUTO) and peer:
            yield f"{task}{name.removeprefix('somkit')}", peer / ours
        elif name.startswith("somkit, ") and "somkit" in seconds:
            yield f"{task}{name.removeprefix('somkit')}, over the plain case", ours / seconds["somkit"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--workloads", nargs="+", help="all by default")
    parser.add_argument("--only", nargs="+", metavar="PACKAGE", help="such as: somkit fastersom faiss")
    parser.add_argument("--noise", action="store_true", help="uniform noise in place of clustered rows")
    parser.add_argument("--data", type=Path, help="run on the real sets in this folder instead")
    parser.add_argument("--patience", type=float, default=5, help="extrapolate peers that need more seconds")
    parser.add_argument("--seed", type=int, default=0, help="of the synthetic rows")
    parser.add_argument("--chart", type=Path, metavar="PNG", help="draw the ratios of the large workloads")
    options = parser.parse_args()
    for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # they halve the speed of the peers' NumPy
        os.environ.pop(variable, None)

    workloads = datasets.workloads(options.data, options.noise, options.seed)
    summary = defaultdict(dict)
    for task in options.tasks:
        names = [name for name in TASKS[task] if not options.only or name in options.only]
        usual = ONLINE_WORKLOADS if task == "online" and not options.data else workloads
        for workload in [name for name in options.workloads or usual if name in usual]:
            make_rows, shape = workloads[workload]
            seconds = compare(task, workload, make_rows(), shape, names, options.patience)
            for line, ratio in ratios_of(task, seconds):
                summary[line][workload] = ratio
    large = {
        line: {name: ratio for name, ratio in ratios.items() if options.data or name in LARGE_WORKLOADS}
        for line, ratios in summary.items()
    }
    print("\nThe fastest peer's time over somkit's")
    for line, ratios in summary.items():
        each = ", ".join(f"{workload} {ratio:.2f}" for workload, ratio in ratios.items())
        mean = (
            f"; geometric mean of the large ones {geometric_mean(large[line].values()):.1f}"
            if large[line]
            else ""
        )
        print(f"{line}: {each}{mean}")
    if options.chart:
        chart.draw(large, options.chart)


if __name__ == "__main__":
    main()
