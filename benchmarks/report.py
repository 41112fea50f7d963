"""Time and weigh the report: python benchmarks/report.py [--data FOLDER] [--only NAME ...]

Times are those of the processor, summed over threads. The page is opened in the Chromium on PATH.
"""

import argparse
import copy
import shutil
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright
from sklearn.datasets import load_wine
from sklearn.frozen import FrozenEstimator

import somkit

DRAWN = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
READY = f"""async () => {{
  const pause = () => new Promise((done) => setTimeout(done, 20));
  while (!document.querySelector("body[data-ready] #planes .scale")) await pause();
  await {DRAWN};
}}"""
COMPLETE = f"() => (document.querySelector('#row-table td').textContent, {DRAWN})"
SELECT = f"() => (document.querySelector('.suggestions button').click(), {DRAWN})"


def blobs(n_rows, n_columns, dtype=np.float64, skewed=False):
    """Eight groups, with all their digits, which pack worst. If `skewed`, every other column is."""
    rng = np.random.default_rng(0)
    values = rng.standard_normal((n_columns, n_rows), dtype)
    groups = rng.integers(8, size=n_rows)
    for place, column in enumerate(values):
        column += rng.normal(size=8)[groups]
        if skewed and place % 2:
            np.exp(column, out=column)
    return pd.DataFrame(values.T, copy=False).add_prefix("x")


def towns():
    town = np.random.default_rng(0).integers(800, size=100_000).astype(str)
    return blobs(100_000, 8).assign(town=pd.Categorical(town))


def cards(folder):
    return pd.read_csv(folder / "business/credit_cards.csv").drop(columns=["CUST_ID", "TESTING"])


def matrix(path):
    return pd.DataFrame(np.load(path)["X"]).add_prefix("x")


# The table, and the side of the map. The real ones come from the data folder.
REAL = {
    "cards": (cards, 22),
    "cover": (lambda folder: matrix(folder / "large/cover.npz"), 40),
    "celeba": (lambda folder: matrix(folder / "large/celeba.npz"), 30),
    "embeddings": (lambda folder: matrix(folder / "large/embeddings.npz"), 19),
    "gas": (lambda folder: matrix(folder / "odour/gas_sensors.npz"), 20),
}
CASES = {
    "wines": (lambda _: load_wine(as_frame=True).data, 8),
    **REAL,
    "million": (lambda _: blobs(1_000_000, 30), 50),
    "long": (lambda _: blobs(10_000_000, 8, np.float32, skewed=True), 20),
    "wide": (lambda _: blobs(5000, 2000, np.float32, skewed=True), 19),
    "categories": (lambda _: towns(), 20),
}


def least_time(repeats, function, model, *arguments):
    times = []
    for _ in range(repeats):
        fresh = copy.deepcopy(model)  # without what it remembers of the last time
        start = time.process_time()
        function(fresh, *arguments)
        times.append(time.process_time() - start)
    return min(times)


def using(browser, path, repeats):
    """The least seconds of the page's process for the first screen, for all, and for a selection."""
    times = []
    for _ in range(repeats):
        with browser.new_page(viewport={"width": 1440, "height": 900}) as page:
            page.goto(path.with_name("blank.html").as_uri())  # starts the process
            session = page.context.new_cdp_session(page)
            session.send("Performance.enable")

            def clock(session=session):
                metrics = session.send("Performance.getMetrics")["metrics"]
                return next(metric["value"] for metric in metrics if metric["name"] == "ProcessTime")

            start = clock()
            page.goto(path.as_uri(), timeout=0)
            page.evaluate(READY)
            first = clock()
            page.keyboard.press("Control")  # at a key, the page draws the tables below at once
            page.evaluate(COMPLETE)
            opened = clock()
            page.evaluate(SELECT)
            times.append([first - start, opened - start, clock() - opened])
    return np.min(times, axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder with the real tables")
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--repeats", type=int, default=3, help="runs, of which the least time counts")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        chromium = shutil.which("chromium-headless-shell") or shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        path = Path(folder, "report.html")
        path.with_name("blank.html").touch()
        for name in [name for name in arguments.only if arguments.data or name not in REAL]:
            table, side = CASES[name]
            X = table(arguments.data)
            som = somkit.SOM((side, side), random_state=0).fit(X[:20_000])
            clustering = somkit.SOMClustering(5, som=FrozenEstimator(som)).fit(X[:20_000])
            somkit.write_report(clustering, X[:300], path)  # compiles and imports what is used first here
            verdict = least_time(arguments.repeats, somkit.metrics.diagnose, som, X)
            plain, clustered = (
                least_time(arguments.repeats, somkit.write_report, model, X, path)
                for model in (som, clustering)
            )
            first, opening, selecting = using(browser, path, arguments.repeats)
            print(
                f"{name:11} written in {plain:.2f} s (the verdict {verdict:.2f} s), "
                f"with clusters {clustered:.2f} s   "
                f"{path.stat().st_size / 1e6:.3f} MB   "
                f"first screen {first:.2f} s, all {opening:.2f} s   a selection {selecting:.2f} s",
                flush=True,
            )


if __name__ == "__main__":
    main()
