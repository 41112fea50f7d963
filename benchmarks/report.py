"""Time and weigh the report: python benchmarks/report.py [ROWS COLUMNS SIDE] [--command-line]

The page is opened in the Chromium on PATH.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

import somkit
from somkit.tables import write_columns

# For each selector, the time from the start of navigation until a frame with it has been drawn.
WATCH = """window.drawn = Promise.all(["#planes .scale", "body[data-ready] #planes .scale"].map((selector) =>
  new Promise((resolve) => {
    const finish = () => setTimeout(() => resolve(performance.now()));
    const check = () => (document.querySelector(selector) ? finish() : requestAnimationFrame(check));
    requestAnimationFrame(check);
  })))"""
CLICK = """async () => {
  const start = performance.now();
  document.querySelector(".suggestions button").click();
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  return performance.now() - start;
}"""


def blobs(n_rows, n_columns):
    """Eight labelled groups of float64 with all their digits, which pack worst."""
    rng = np.random.default_rng(0)
    groups = rng.integers(8, size=n_rows)
    values = rng.normal(size=(n_rows, n_columns))
    values += 2 * rng.normal(size=(8, n_columns))[groups]
    return pd.DataFrame(values, copy=False).add_prefix("x"), np.array(list("ABCDEFGH"))[groups]


def seconds(job):
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def browser_times(path, repeats=5):
    """The median seconds until the maps respond, until the rows are listed too, and to show a selection."""
    times = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(repeats):
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            page.add_init_script(WATCH)
            page.wait_for_timeout(1000)  # for the browser to finish setting up the window
            page.goto(path.as_uri())
            times.append([*page.evaluate("window.drawn"), page.evaluate(CLICK)])
            page.close()
    return np.median(times, axis=0) / 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int, nargs="?", default=1_000_000)
    parser.add_argument("columns", type=int, nargs="?", default=30)
    parser.add_argument("side", type=int, nargs="?", default=50)
    parser.add_argument("--command-line", action="store_true", help="also time somkit report on a CSV file")
    arguments = parser.parse_args()
    X, labels = blobs(arguments.rows, arguments.columns)
    som = somkit.SOM((arguments.side, arguments.side), random_state=0).fit(X[:100_000])
    print(f"{len(X):,} x {X.shape[1]} on a map of {arguments.side} x {arguments.side}")
    print("Targets at 1,000,000 x 30 on 50 x 50: written in 10 s, under 10 MB, interactive in 1 s")
    with tempfile.TemporaryDirectory() as folder:
        page, table, model = (Path(folder, name) for name in ("report.html", "rows.csv", "map.som"))
        somkit.write_report(som, X[:1000], page)  # compiles the kernels, if this is their first use
        for name, rows in (("with rows", True), ("no rows", False)):
            written = seconds(lambda rows=rows: somkit.write_report(som, X, page, y=labels, rows=rows))
            maps, listed, selected = browser_times(page)
            print(
                f"{name:10} written in {written:.2f} s   {page.stat().st_size / 1e6:.2f} MB   "
                f"maps in {maps:.2f} s   all in {listed:.2f} s   a selection in {selected:.2f} s"
            )
        if arguments.command_line:
            write_columns({**X.round(6), "group": labels}, table)
            som.metadata_["label"] = "group"
            somkit.save(som, model)
            command = [sys.executable, "-m", "somkit", "report", model, table, "-o", page]
            whole = seconds(lambda: subprocess.run(command, check=True))
            print(f"somkit report, with reading {table.stat().st_size / 1e6:.0f} MB of CSV: {whole:.2f} s")


if __name__ == "__main__":
    main()
