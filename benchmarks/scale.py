"""Times somkit on rows that are not one array in memory.

python benchmarks/scale.py files --rows 5000000 50000000
python benchmarks/scale.py files --rows 5000 --columns 200 2000 --steps train train-everything
python benchmarks/scale.py sorted
python benchmarks/scale.py sparse      # beside sparse-som, if that is installed
python benchmarks/scale.py dask
python benchmarks/scale.py device --device cuda      # beside fastersom, if that is installed
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from contenders import EPOCHS, somkit_batch

from somkit import SOM

FEATURES = [f"x{number}" for number in range(16)]


class Time(NamedTuple):
    wall: float
    cpu: float

    def __str__(self):
        return f"{self.wall:8.3f} s {self.cpu:8.3f} s of CPU"


def seconds(function, *arguments, repeat=1, clock=time.process_time):
    """The best time on the clock, and the processor time of that run, which other work disturbs less."""
    times = []
    for _ in range(repeat):
        wall, cpu = time.perf_counter(), clock()
        function(*arguments)
        times.append(Time(time.perf_counter() - wall, clock() - cpu))
    return min(times)


def groups(n_rows, n_features, seed):
    return labelled_groups(n_rows, n_features, seed)[0]


def labelled_groups(n_rows, n_features, seed):
    """Rows from the same twenty Gaussian groups, whatever the seed, and the group of each."""
    centres = 3 * np.random.default_rng(0).standard_normal((20, n_features), np.float32)
    rng = np.random.default_rng([1, seed])
    labels = rng.integers(20, size=n_rows)
    return centres[labels] + rng.standard_normal((n_rows, n_features), np.float32), labels


def report_process(name, *arguments):
    """Run Python in a process of its own, and print its time and its peak resident memory.

    Code that is given with -c prints its own time, and that counts in place of the whole process's.
    """
    start, output = time.perf_counter(), subprocess.PIPE if arguments[0] == "-c" else subprocess.DEVNULL
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=output, text=True)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{name} failed.")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    whole = Time(time.perf_counter() - start, usage.ru_utime + usage.ru_stime)
    taken = process.stdout.read().rstrip() if process.stdout else whole
    print(f"  {name:20}{taken} {peak / 1e6:7.0f} MB", flush=True)


def timed(statement, setup="pass"):
    """Python's arguments to time one statement, after the imports and a small fit."""
    start = (
        f"import sys; sys.path.insert(0, {str(Path(__file__).parent)!r}); "
        "import numpy, pandas, scale, somkit; som = somkit.SOM((30, 30)).fit(scale.groups(100_000, 16, 0))"
    )
    return ["-c", f"{start}; {setup}; print(scale.seconds(lambda: {statement}))"]


def write_parquet(path, n_rows, features, n_categories):
    import pyarrow as pa
    from pyarrow import parquet

    texts = {"shop": n_categories, "kind": 20} if n_categories else {"kind": 20}
    values = {name: pa.array([f"{name} {number}" for number in range(n)]) for name, n in texts.items()}
    schema = pa.schema(dict.fromkeys(features, pa.float32()) | dict.fromkeys(texts, pa.string()))
    with parquet.ParquetWriter(path, schema, use_dictionary=list(texts)) as writer:
        for seed in range(max(n_rows // 10**6, 1)):
            rows, labels = labelled_groups(min(n_rows, 10**6), len(features), seed)
            shops = np.random.default_rng(1 + seed).integers(max(n_categories, 1), size=len(rows))
            columns = [values[name].take(labels if name == "kind" else shops) for name in texts]
            writer.write_table(pa.table([*rows.T, *columns], schema=schema))


def files(options):
    """The times of the commands are those of whole processes, so they include starting Python."""
    for n_rows, n_columns, n_categories in product(
        options.rows or [5_000_000], options.columns, options.categories
    ):
        features = [f"x{number}" for number in range(n_columns)]
        with tempfile.TemporaryDirectory() as folder:
            table = f"{folder}/in.parquet"
            with ProcessPoolExecutor(1) as apart:  # a child's peak memory starts from its parent's
                apart.submit(write_parquet, table, n_rows, features, n_categories).result()
            size = Path(table).stat().st_size / 1e9
            print(f"{n_rows:,} x {n_columns} float32, {n_categories} categories, a label: {size:.2f} GB")
            for name, arguments in steps_on(table, folder, features, bool(n_categories)).items():
                if name in (options.steps or [name]):
                    report_process(name, *arguments)


def steps_on(table, folder, features, has_shop):
    """Python's arguments for each step. Those after a `train` use the model that it wrote."""
    read, model = f"pandas.read_parquet({table!r}, columns={features})", f"{folder}/map.som"
    batches = f"ParquetFile({table!r}, pre_buffer=False).iter_batches(1 << 18, columns={features})"
    place = f"(X := {read}).assign(unit=som.predict(X.to_numpy())).to_parquet('{folder}/out.parquet')"
    train, page = ["-m", "somkit", "train", table, "-o", model, "--shape", "30x30"], f"{folder}/page.html"
    train += ["--include", "shop"] if has_shop else []
    mapping = ["-m", "somkit", "map", model, table, "-o", f"{folder}/out.parquet"]
    return {
        "read": timed(read),
        "decode": timed(f"sum(map(len, {batches}))", "from pyarrow.parquet import ParquetFile"),
        "fit-array": timed("som.fit(X)", f"X = numpy.ascontiguousarray({read})"),
        "fit-frame": timed("som.fit(X)", f"X = {read}"),
        "fit-path": timed(f"som.fit(somkit.scan_table({table!r}, {features}))"),
        "map-frame": timed(place),
        "train": [*train, "--ignore", "kind"],
        "map": mapping,
        "train-everything": [*train, "--label", "kind", "--clusters", "auto", "--report", page],
        "map-everything": mapping,
        "report": ["-m", "somkit", "report", model, table, "-o", page],
        "evaluate": ["-m", "somkit", "evaluate", model, table],
        "plot": ["-m", "somkit", "plot", model, table, "--kind", "pies", "-o", f"{folder}/pies.png"],
    }


def sorted_file(options):
    """The same rows in two files, and each file's map judged on new rows."""
    import pandas as pd

    from somkit.metrics.errors import both_errors

    rows, labels = labelled_groups(options.rows[0] if options.rows else 5_000_000, len(FEATURES), 0)
    new = groups(200_000, len(FEATURES), 1)
    print(f"{len(rows):,} x 16 from twenty groups, on 30 x 30 units")
    with tempfile.TemporaryDirectory() as folder:
        for name, order in {"shuffled": slice(None), "sorted by group": np.argsort(labels)}.items():
            pd.DataFrame(rows[order], columns=FEATURES).to_parquet(table := f"{folder}/in.parquet")
            errors = both_errors(SOM((30, 30)).fit(table), pd.DataFrame(new, columns=FEATURES))
            print(
                f"  {name:18}quantization error {errors.quantization_error:.4f}, "
                f"topographic error {errors.topographic_error:.3f}"
            )


def documents(n_rows, n_features, density):
    """TF-IDF of made-up texts: words by Zipf's law, in an order of their own for each of fifty topics."""
    from scipy import sparse
    from sklearn.feature_extraction.text import TfidfTransformer

    rng = np.random.default_rng(0)
    n_words = round(1.14 * density * n_features)  # some repeat
    ranks = (n_features ** rng.random((n_rows, n_words))).astype(np.intp) - 1
    orders = np.array([rng.permutation(n_features) for _ in range(50)])
    topics = rng.integers(50, size=(n_rows, 1)) * (rng.random(ranks.shape) < 0.5)
    cells = np.repeat(np.arange(n_rows), n_words), orders[topics, ranks].ravel()
    counts = sparse.csr_matrix((np.ones(ranks.size, np.float32), cells), (n_rows, n_features))
    return TfidfTransformer().fit_transform(counts)


def sparse_rows(_):
    X = documents(100_000, 20_000, 0.003)
    print(f"{X.shape[0]:,} x {X.shape[1]:,}, {X.nnz / np.prod(X.shape):.2%} stored, on 20 x 20 units")

    def show(name, fit_seconds, codebook):
        judge = SOM.from_codebook(codebook, (20, 20))
        print(f"  {name:28}{fit_seconds}, quantization error {-judge.score(X):.4f}", flush=True)

    SOM((2, 2), scale=None).fit(X[:100])
    for n_epochs in (10, "auto"):
        som = SOM((20, 20), topology="rectangular", scale=None, n_epochs=n_epochs, random_state=0)
        som.set_params(radius=(3, 0.15) if n_epochs == 10 else "auto")  # as tight an end as the peer has
        show(f"somkit, {n_epochs} epochs", seconds(som.fit, X), som.codebook_)
    print(f"  {'somkit, winners':28}{seconds(som.predict, X)}")
    if find_spec("sparse_som"):
        import sparse_som

        peer = sparse_som.BSom(20, 20, X.shape[1], topol=sparse_som.topology.RECT)
        show("sparse-som, 10 epochs", seconds(peer.train, X, 10), peer.codebook)
        print(f"  {'sparse-som, winners':28}{seconds(peer.bmus, X)}")


def dask_cluster(options):
    import dask
    import dask.array as da
    from distributed import Client, Nanny, Scheduler, SpecCluster, wait

    n_rows, n_parts = options.rows[0] if options.rows else 10_000_000, 8
    local = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    worker = {"cls": Nanny, "options": {**local, "nthreads": 1, "silence_logs": 40}}
    scheduler = {"cls": Scheduler, "options": {**local, "port": 0}}
    shape = (n_rows // n_parts, 32)
    parts = [dask.delayed(groups)(*shape, seed) for seed in range(n_parts)]
    X = da.concatenate([da.from_delayed(part, shape, np.float32) for part in parts])
    rows = X.compute()
    print(f"{n_rows:,} x 32 float32 on 20 x 20 units: two threads, and two workers of one")
    with (
        SpecCluster({0: worker, 1: worker}, scheduler, silence_logs=40) as cluster,
        Client(cluster) as client,
    ):

        def all_processes():
            return time.process_time() + sum(client.run(time.process_time).values())

        wait(X := X.persist())
        for warm in (rows[::100], X[::100]):
            SOM((20, 20), n_epochs=2).fit(warm)
        for n_epochs in options.epochs:
            n_epochs = int(n_epochs) if n_epochs.isdigit() else n_epochs
            som = SOM((20, 20), n_epochs=n_epochs, n_jobs=2, random_state=0)
            threads, codebook = seconds(som.fit, rows, repeat=options.repeat), som.codebook_
            workers = seconds(som.fit, X, repeat=options.repeat, clock=all_processes)
            print(
                f"  {n_epochs} epochs: {threads} and {workers}, so {threads.wall / workers.wall:.0%} of "
                f"the speed; the maps differ by {np.abs(som.codebook_ - codebook).max():.0e}",
                flush=True,
            )
        for n_tasks in (2, 100):
            source = som.rows(da.from_array(rows[: 10 * n_tasks], (10, 32)))
            overhead = seconds(som.search_.accumulate, source, repeat=3)
            print(f"  an epoch over {n_tasks} partitions of ten rows: {1000 * overhead.wall:.0f} ms")


def device(options):
    rows = groups(options.rows[0] if options.rows else 480_000, 34, 0)
    print(f"{len(rows):,} x 34 float32 on 30 x 30 units, 10 epochs, from rows in the host's memory")
    fits = {
        f"somkit on {name}": somkit_batch(rows, (30, 30), device=name) for name in ("cpu", options.device)
    }
    if find_spec("fastersom"):
        import fastersom

        place = options.device.removeprefix("torch:")
        peer = fastersom.SOM(30, 30, n_epochs=EPOCHS, init="sample", random_state=0, device=place)
        fits[f"fastersom on {place}"] = lambda: peer.fit(rows).weights_
    for name, fit in fits.items():
        error = -SOM.from_codebook(np.reshape(fit(), (900, 34)), (30, 30)).score(rows)  # also warms it up
        print(f"  {name:24}{seconds(fit, repeat=options.repeat)}, quantization error {error:.4f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parts = {
        "files": files,
        "sorted": sorted_file,
        "sparse": sparse_rows,
        "dask": dask_cluster,
        "device": device,
    }
    parser.add_argument("part", choices=parts)
    parser.add_argument("--rows", type=int, nargs="+", help="for files, whole millions above one million")
    parser.add_argument("--columns", type=int, nargs="+", default=[16], help="for files")
    parser.add_argument(
        "--categories", type=int, nargs="+", default=[0], help="for files, in one more column"
    )
    parser.add_argument("--steps", nargs="+", help="for files, the steps to time; by default all")
    parser.add_argument("--epochs", nargs="+", default=["10", "auto"], help="for dask")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--repeat", type=int, default=3, help="for dask and device")
    options = parser.parse_args()
    parts[options.part](options)


if __name__ == "__main__":
    main()
