"""Time reading a clean CSV and writing it back, beside DuckDB: python benchmarks/tables.py [ROWS COLUMNS]"""

import argparse
import tempfile
import time
from pathlib import Path

import duckdb
import numpy as np

from somkit import read_table
from somkit.io.writers import write_chunks, write_columns
from somkit.tables import open_table


def best_of(repeats, *jobs):
    """The best time of each job. They take turns, so that a busy machine slows all alike."""
    times = np.empty((repeats, len(jobs)))
    for repeat, index in np.ndindex(times.shape):
        start = time.perf_counter()
        jobs[index]()
        times[repeat, index] = time.perf_counter() - start
    return times.min(axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int, nargs="?", default=1_000_000)
    parser.add_argument("columns", type=int, nargs="?", default=30)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    rng, n_rows = np.random.default_rng(0), arguments.rows
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "in.csv"), Path(folder, "out.csv")
        write_columns({f"x{i}": rng.normal(size=n_rows).round(6) for i in range(arguments.columns)}, source)
        print(f"{n_rows:,} x {arguments.columns} numbers, {source.stat().st_size / 1e6:.0f} MB")

        connection = duckdb.connect()
        connection.execute("SET enable_progress_bar = false")
        ours, theirs = best_of(
            arguments.repeats, lambda: read_table(source), lambda: connection.read_csv(str(source)).df()
        )
        print(f"read   somkit {ours:.2f} s   DuckDB {theirs:.2f} s   ratio {ours / theirs:.2f} (target 1.5)")

        # DuckDB writes only the input's columns, from its own table; somkit also the four that `map` adds.
        table = open_table(source)
        units = rng.integers(0, 2500, n_rows)
        added = {"unit": units, "row": units // 50, "column": units % 50, "distance": rng.random(n_rows)}
        connection.read_csv(str(source)).create("cells")
        ours, theirs = best_of(
            arguments.repeats,
            lambda: write_chunks([(table, added)], output),
            lambda: connection.table("cells").write_csv(str(output)),
        )
        print(f"write  somkit {ours:.2f} s   DuckDB {theirs:.2f} s   ratio {ours / theirs:.2f} (target 2)")


if __name__ == "__main__":
    main()
