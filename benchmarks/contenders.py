"""How each package is called. Every function takes rows and a grid, and returns the call to time.

A training call returns the codebook as (units, features), row by row of the grid.
"""

import contextlib
import io

import numpy as np

EPOCHS = 10


def start(rows, shape):
    """The rows that both packages start from."""
    return rows[np.random.default_rng(0).choice(len(rows), shape[0] * shape[1], replace=False)]


def somkit_batch(rows, shape, **options):
    from somkit import SOM

    same = {"n_epochs": EPOCHS, "init": start(rows, shape), "radius": (min(shape) / 2, 1)}
    som = SOM(shape, topology="rectangular", scale=None, random_state=0, **same | options)
    return lambda: som.fit(rows).codebook_


def fastersom_batch(rows, shape):
    import fastersom

    first = min(shape) / 2
    last = first ** (1 - EPOCHS / (EPOCHS - 1))  # its radius stops one step short of this, at 1
    som = fastersom.SOM(*shape, EPOCHS, first, last, init=start(rows, shape), device="cpu")
    return lambda: som.fit(rows).weights_


def somkit_default(rows, shape):
    from somkit import SOM

    return lambda: SOM(shape, scale=None).fit(rows).codebook_


def somkit_online(rows, shape):
    return somkit_batch(rows, shape, algorithm="online", n_epochs=1, radius="auto")


def numbasom_online(rows, shape):
    import numbasom

    def train():
        with contextlib.redirect_stdout(io.StringIO()):
            return numbasom.SOM(shape).train(rows, len(rows)).reshape(-1, rows.shape[1])

    return train


def somkit_predict(rows, shape, codebook):
    from somkit import SOM

    # A new map each time, so that laying out the codebook is timed, as it is for faiss.
    return lambda: SOM.from_codebook(codebook, shape).predict(rows)


def faiss_predict(rows, shape, codebook):
    import faiss

    units = codebook.astype(np.float32)
    return lambda: faiss.knn(rows, units, 1)[1][:, 0]


# task: (somkit's call, the peer, its call)
TASKS = {
    "epochs": (somkit_batch, "fastersom", fastersom_batch),
    "default": (somkit_default, "fastersom", fastersom_batch),
    "predict": (somkit_predict, "faiss", faiss_predict),
    "online": (somkit_online, "numbasom", numbasom_online),
}
