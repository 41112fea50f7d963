"""How each package is called. Every function takes rows and a grid, and returns the call to time.

A training call returns the codebook as (units, features), row by row of a rectangular grid.
"""

import contextlib
import io
import math
from unittest import mock

import numpy as np

EPOCHS = 10


def radii(shape):
    """fastersom's default schedule, first to last epoch: it stops one step short of a tenth of its start."""
    start = math.ceil(min(shape) / 2) / 2
    return start, start * 0.1 ** ((EPOCHS - 1) / EPOCHS)


def somkit_batch(rows, shape, **options):
    from somkit import SOM

    plain = {"topology": "rectangular", "n_epochs": EPOCHS, "init": "sample", "radius": radii(shape)}
    som = SOM(shape, scale=None, random_state=0, **plain | options)
    return lambda: som.fit(rows).codebook_


def somkit_with_gaps(rows, shape):
    return somkit_batch(np.where(np.random.default_rng(0).random(rows.shape) < 0.1, np.nan, rows), shape)


def without_shortcuts(prepare):
    """somkit scoring every unit for every row, to show what its pruning gains or loses."""

    def prepare_plain(*arguments):
        return mock.patch("somkit.engine.search.worth_planning", lambda *_: False)(prepare(*arguments))

    return prepare_plain


def fastersom_batch(rows, shape):
    import fastersom

    som = fastersom.SOM(*shape, n_epochs=EPOCHS, init="sample", random_state=0, device="cpu")
    return lambda: som.fit(rows).weights_


def xpysom_batch(rows, shape):
    from xpysom import XPySom

    def train():
        start, end = radii(shape)
        som = XPySom(*shape, rows.shape[1], sigma=start, sigmaN=end, std_coeff=1, random_seed=0, xp=np)
        som.train(rows, EPOCHS)
        return som.get_weights().reshape(-1, rows.shape[1])

    return train


def python_som(mode, passes):
    def prepare(rows, shape):
        import python_som

        def train():
            som = python_som.SOM(*shape, rows.shape[1], neighborhood_radius=radii(shape)[0], random_seed=0)
            som.train(rows, passes if mode == "batch" else passes * len(rows), mode=mode)
            return som.get_weights().reshape(-1, rows.shape[1])

        return train

    return prepare


def somkit_online(rows, shape):
    return somkit_batch(rows, shape, algorithm="online", n_epochs=1, radius="auto")


def minisom_online(rows, shape):
    from minisom import MiniSom

    def train():
        som = MiniSom(*shape, rows.shape[1], sigma=radii(shape)[0], random_seed=0)
        som.random_weights_init(rows)
        som.train(rows, len(rows), random_order=True)
        return som.get_weights().reshape(-1, rows.shape[1])

    return train


def numbasom_online(rows, shape):
    import numbasom

    def train():
        with contextlib.redirect_stdout(io.StringIO()):
            return numbasom.SOM(shape).train(rows, len(rows)).reshape(-1, rows.shape[1])

    return train


def flowsom_online(rows, shape):
    import pyFlowSOM

    columns = np.asfortranarray(rows, np.float64)  # the only layout that it takes without a copy
    return lambda: pyFlowSOM.som(columns, xdim=shape[1], ydim=shape[0], rlen=1)


def somkit_predict(rows, shape, codebook):
    from somkit import SOM

    # A new map each time, so that laying out the codebook is timed, as it is for faiss.
    return lambda: SOM.from_codebook(codebook, shape).predict(rows)


def faiss_predict(rows, shape, codebook):
    import faiss

    units = codebook.astype(np.float32)
    return lambda: faiss.knn(rows, units, 1)[1][:, 0]


TASKS = {
    "batch": {
        "somkit": somkit_batch,
        "fastersom": fastersom_batch,
        "XPySom": xpysom_batch,
        "python-som": python_som("batch", EPOCHS),
        "somkit, auto epochs": lambda rows, shape: somkit_batch(rows, shape, n_epochs="auto", init="pca"),
        "somkit, hexagonal": lambda rows, shape: somkit_batch(rows, shape, topology="hexagonal"),
        "somkit, torus": lambda rows, shape: somkit_batch(rows, shape, wrap=True),
        "somkit, 10% missing": somkit_with_gaps,
        "somkit, float64": lambda rows, shape: somkit_batch(rows.astype(np.float64), shape),
        "somkit, cosine": lambda rows, shape: somkit_batch(rows, shape, metric="cosine"),
        "somkit, no pruning": without_shortcuts(somkit_batch),
    },
    "online": {
        "somkit": somkit_online,
        "numbasom": numbasom_online,
        "pyFlowSOM": flowsom_online,
        "MiniSom": minisom_online,
        "python-som": python_som("random", 1),
    },
    "predict": {
        "somkit": somkit_predict,
        "faiss": faiss_predict,
        "somkit, no pruning": without_shortcuts(somkit_predict),
    },
}
