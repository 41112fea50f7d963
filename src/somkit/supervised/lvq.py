"""Kohonen's learning vector quantization (LVQ1), as fine-tuning for a labelled map."""

import numpy as np

from .. import progress
from ..engine.search import Search
from ..engine.source import Source
from ..types import Floats, Indices
from .examples import Examples

_STEPS_PER_UNIT = 40
_FIRST_RATE = 0.1
_N_BATCHES = 80  # a unit wins a row in about every other one, so its place is seldom out of date


def tune(search: Search, labels: Indices, examples: Examples, rng: np.random.Generator) -> Floats:
    """The codebook after rows are shown in small batches, by weight, at a rate that falls linearly to 0.

    A winner moves towards a row of its own class, and away from any other.
    """
    search.space.require_kernel("LVQ")
    space, size = search.space, -(-_STEPS_PER_UNIT * len(labels) // _N_BATCHES)
    codebook = np.array(space.normalize_units(search.codebook))
    batches = rng.choice(
        len(examples.weights), (_N_BATCHES, size), p=examples.weights / examples.weights.sum()
    )
    for number, chosen in enumerate(batches):
        rows = examples.source.take(chosen).all_rows()
        winners = Search(codebook, space).predict(Source(rows, n_jobs=1))
        # A unit that wins many rows of a batch must not be carried past them.
        rates = np.minimum(_FIRST_RATE * (1 - number / _N_BATCHES), 1 / np.bincount(winners + 1)[winners + 1])
        rates *= np.where(labels[winners] == examples.targets[chosen], 1, -1) * (winners >= 0)
        moved = codebook.copy()
        np.add.at(moved, winners, rates[:, None] * np.nan_to_num(space.normalize(rows) - codebook[winners]))
        codebook = np.array(space.normalize_units(moved))
        progress.report("Tuning", number + 1, _N_BATCHES)
    return codebook
