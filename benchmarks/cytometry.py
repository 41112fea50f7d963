"""Cytometry beside the flowsom package: the gated populations found, and the time from files to shares.

    python benchmarks/cytometry.py DATA --peer PYTHON [--tasks f1,speed] [--cells 5000000]

DATA holds cells.fcs and gated_*.parquet. PYTHON is an interpreter that has flowsom and pyarrow.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

N_FILES, N_SEEDS, SAMPLE = 20, 5, 100_000


def mean_f1(gates, clusters):
    """Each gated population is matched to one cluster. Ungated cells do not count."""
    table = pd.crosstab(gates.to_numpy(), np.asarray(clusters)).to_numpy()
    scores = 2 * table / (table.sum(axis=1, keepdims=True) + table.sum(axis=0))
    return scores[linear_sum_assignment(-scores)].sum() / len(table)


def flowsom_events(file):
    """The fluorescence of a file, compensated by its matrix, as arcsinh(x / 150). flowsom does neither."""
    import flowsom

    events = flowsom.io.read_FCS(str(file))
    spill = events.uns["meta"]["spill"]
    places = [list(events.var_names.str.replace("/", "_")).index(name) for name in spill.columns]
    return np.arcsinh(events.X[:, places] @ np.linalg.inv(spill).astype(np.float32) / 150)


def f1_job(package, data, _):
    """Prints the F1 of each seed on each set. The sets but the first have been transformed."""
    for name, n_clusters in {"flowsom": 10, "hipc": 15, "samusik": 30}.items():
        gated = pd.read_parquet(data / f"gated_{name}.parquet")
        rows = gated.drop(columns="population")
        if package == "flowsom":
            from flowsom.models import FlowSOMEstimator

            rows = flowsom_events(data / "cells.fcs") if name == "flowsom" else rows.to_numpy()
            found = [
                FlowSOMEstimator(n_clusters=n_clusters, seed=s).fit_predict(rows) for s in range(N_SEEDS)
            ]
        else:
            import somkit

            usual = {"shape": (10, 10), "scale": None, "cluster_method": "consensus"}
            rows, options = (data / "cells.fcs", {}) if name == "flowsom" else (rows, usual)
            models = (somkit.train(rows, clusters=n_clusters, seed=s, **options) for s in range(N_SEEDS))
            found = [model.predict(rows) for model in models]
        scores = [mean_f1(gated["population"], clusters) for clusters in found]
        print(f"{name:8} {package:8} F1 {np.mean(scores):.3f} ({min(scores):.3f} to {max(scores):.3f})")


def speed_job(route, folder, output):
    """From a folder to a CSV file of each sample's shares."""
    if route == "somkit":
        import somkit

        return somkit.group_table(somkit.train(folder, clusters=10), folder, output=output)
    import flowsom

    samples = [flowsom_events(file) for file in sorted(folder.iterdir())]
    if route == "flowsom":
        clusters = flowsom.FlowSOM(np.vstack(samples), n_clusters=10, seed=0).metacluster_labels
    else:  # its quickest use: the bare estimator, trained on a few cells of each file
        model = flowsom.models.FlowSOMEstimator(n_clusters=10, seed=0)
        model.fit(np.vstack([events[: SAMPLE // len(samples)] for events in samples]))
        clusters = np.concatenate([model.predict(events) for events in samples])
    files = np.repeat(range(len(samples)), list(map(len, samples)))
    return pd.crosstab(files, np.asarray(clusters), normalize="index").to_csv(output)


def write_study(data, folder, n_cells):
    """Files of the real cells, drawn again and again with 5% of noise."""
    import flowio

    real, rng = flowio.FlowData(data / "cells.fcs"), np.random.default_rng(0)
    events = real.as_array(preprocess=False).astype(np.float32)
    folder.mkdir()
    for number in range(N_FILES):
        drawn = events[rng.integers(0, len(events), n_cells // N_FILES)]
        drawn *= 1 + 0.05 * rng.standard_normal(drawn.shape, np.float32)
        with (folder / f"s{number}.fcs").open("wb") as file:
            cells = memoryview(drawn.ravel())
            flowio.create_fcs(file, cells, real.pnn_labels, real.pns_labels, {"spill": real.text["spill"]})


def timed(*commands):
    """The seconds and CPU seconds of these commands in turn, start-up included, and the most megabytes."""
    start, cpu, peak = time.perf_counter(), 0, 0
    for command in commands:
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
        if status:
            sys.exit(f"{command} failed.")
        cpu, peak = cpu + usage.ru_utime + usage.ru_stime, max(peak, usage.ru_maxrss / 1024)
    return time.perf_counter() - start, cpu, peak


def compare_speed(arguments, work):
    folder, output, model = work / "samples", work / "shares.csv", work / "panel.som"
    write_study(arguments.data, folder, arguments.cells)
    command, job = [sys.executable, "-m", "somkit"], [__file__, folder, "--output", output, "--job"]
    routes = {
        "somkit": [[sys.executable, *job, "speed:somkit"]],
        "commands": [
            [*command, "train", folder, "--clusters", "10", "-o", model],
            [*command, "groups", model, folder, "-o", output],
        ],
        "flowsom": [[arguments.peer, *job, "speed:flowsom"]],
        "sampled": [[arguments.peer, *job, "speed:sampled"]],
    }
    timed(*routes["somkit"])  # compiles, the first time
    for name in arguments.routes.split(","):
        print("{:9} {:6.1f} s {:6.1f} s of CPU {:6.0f} MB".format(name, *timed(*routes[name])), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peer", default=sys.executable)
    parser.add_argument("--tasks", default="f1,speed")
    parser.add_argument("--routes", default="somkit,commands,flowsom,sampled")
    parser.add_argument("--cells", type=int, default=5_000_000)
    parser.add_argument("--job", help=argparse.SUPPRESS)
    parser.add_argument("--output", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.job:
        task, route = arguments.job.split(":")
        return {"f1": f1_job, "speed": speed_job}[task](route, arguments.data, arguments.output)
    if "f1" in arguments.tasks:
        for python, package in (sys.executable, "somkit"), (arguments.peer, "flowsom"):
            subprocess.run([python, __file__, arguments.data, "--job", f"f1:{package}"], check=True)
    if "speed" in arguments.tasks:
        with tempfile.TemporaryDirectory() as work:
            compare_speed(arguments, Path(work))


if __name__ == "__main__":
    main()
