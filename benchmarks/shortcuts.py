"""What each shortcut of the winner search is worth: `python benchmarks/shortcuts.py DATA_FOLDER`.

Ten epochs run on one thread, with the shortcut and without. With release 0.3.0 on the path, this measures
the shortcuts of that release.
"""

import argparse
import importlib.util
import time
from contextlib import nullcontext
from pathlib import Path
from statistics import geometric_mean
from unittest.mock import patch

import datasets
import numpy as np
from contenders import somkit_batch


def switches():
    """For each shortcut: what turns it off, and the share of cells to leave out so that it comes to work."""
    if importlib.util.find_spec("somkit.engine.route"):
        from somkit.engine.groups import NO_GROUPS

        return {
            "shortlists": (patch("somkit.engine.route._pivots", lambda *_: None), 0),
            "projections": (patch("somkit.engine.shadows.likely_cost", lambda *_: np.inf), 0),
            "triangle": (patch("somkit.engine.shortlists.choose_groups", lambda *_: NO_GROUPS), 0.02),
        }
    return {
        "patches": (patch("somkit.engine.costs.Job.may_prune", lambda *_: False), 0),
        "projection": (patch("somkit.engine.costs.Job.may_project", lambda *_: False), 0),
        "int16": (patch("somkit.engine.index.HAS_INT16_PRODUCTS", False), 0),
        "copies": (patch("somkit.training.fitting.counted_once", lambda source: source), 0),
    }


def seconds(call, context):
    with context:
        start = time.process_time()
        call()
        return time.process_time() - start


def worth(rows, shape, off, missing, rounds):
    """The time without the shortcut over that with it. The two take turns, so a busy moment slows both."""
    start = rows[np.random.default_rng(0).choice(len(rows), shape[0] * shape[1], replace=False)]
    rows = np.where(np.random.default_rng(0).random(rows.shape) < missing, np.float32("nan"), rows)
    call = somkit_batch(rows, shape, n_jobs=1, init=start)
    without, with_it = np.min(
        [[seconds(call, way) for way in (off, nullcontext())] for _ in range(rounds)], 0
    )
    return without / with_it


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    options, ways, ratios = parser.parse_args(), switches(), []
    print(f"{'':12}", *(f"{name:>12}" for name in ways))
    for name in datasets.SPEED_TABLES:
        table = datasets.speed_table(options.data, name)
        ratios.append([worth(*table, off, missing, options.rounds) for off, missing in ways.values()])
        print(f"{name:12}", *(f"{ratio:12.2f}" for ratio in ratios[-1]), flush=True)
    print(f"{'mean':12}", *(f"{geometric_mean(column):12.2f}" for column in zip(*ratios, strict=True)))
