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
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import geometric_mean

import datasets
import judge
import numpy as np
from contenders import TASKS, somkit_batch

ONLINE_WORKLOADS = ("colour", "cytometry", "pixels", "wide")
LARGE_WORKLOADS = (*ONLINE_WORKLOADS, "emergent")
JUDGED_ROWS = 10_000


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
    step = max(1, len(rows) // JUDGED_ROWS)
    if result is None:
        return "extrapolated"
    if task == "predict":
        exact = judge.two_nearest(rows[::step], extra[0])[0][:, 0]
        return f"{np.mean(result[::step] == exact):.2%} exact"
    if name in ("somkit, hexagonal", "somkit, torus"):
        return ""
    return "QE {:.4f}, TE {:.3f}".format(*judge.errors(rows[::step], result, judge.square_positions(shape)))


def compare(task, workload, rows, shape, names, patience):
    """Print a line for each package, and return how many times faster somkit is than the fastest peer."""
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
    peers = [time for name, time in seconds.items() if not name.startswith("somkit")]
    return min(peers) / seconds["somkit"] if peers and "somkit" in seconds else None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--workloads", nargs="+", help="all by default")
    parser.add_argument("--only", nargs="+", metavar="PACKAGE", help="such as: somkit fastersom faiss")
    parser.add_argument("--noise", action="store_true", help="uniform noise in place of clustered rows")
    parser.add_argument("--data", type=Path, help="run on the real sets in this folder instead")
    parser.add_argument("--patience", type=float, default=5, help="extrapolate peers that need more seconds")
    options = parser.parse_args()
    for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # they halve the speed of the peers' NumPy
        os.environ.pop(variable, None)

    workloads = datasets.workloads(options.data, options.noise)
    summary = []
    for task in options.tasks:
        names = [name for name in TASKS[task] if not options.only or name in options.only]
        usual = ONLINE_WORKLOADS if task == "online" and not options.data else workloads
        ratios = {}
        for workload in options.workloads or usual:
            make_rows, shape = workloads[workload]
            if ratio := compare(task, workload, make_rows(), shape, names, options.patience):
                ratios[workload] = ratio
        large = [ratio for workload, ratio in ratios.items() if options.data or workload in LARGE_WORKLOADS]
        each = ", ".join(f"{workload} {ratio:.1f}x" for workload, ratio in ratios.items())
        summary.append(f"{task}: {each}" + (f"; large ones {geometric_mean(large):.1f}x" if large else ""))
    print("\nsomkit against the fastest peer (geometric mean)", *summary, sep="\n")


if __name__ == "__main__":
    main()
