"""Kohonen's learning vector quantization (LVQ1), as fine-tuning for a labelled map."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import progress
from ..engine.kernels.exact import MetricParams, exact_score
from ..engine.kernels.jit import kernel
from ..engine.search import Search
from ..engine.source import as_kernel_rows
from .examples import Examples

Floats = NDArray[np.float64]

_STEPS_PER_UNIT = 40
_FIRST_RATE = 0.1
_WEIGHTS_PER_CALL = 1 << 26
_MOST_STEPS_PER_CALL = 1024


def tune(search: Search, labels: NDArray[np.intp], examples: Examples, rng: np.random.Generator) -> Floats:
    """The codebook after rows are shown one at a time, by weight, at a rate that falls linearly to 0."""
    space = search.space
    codebook = np.array(space.normalize_units(search.codebook))
    n_steps = _STEPS_PER_UNIT * len(codebook)
    order = rng.choice(len(examples.weights), n_steps, p=examples.weights / examples.weights.sum())
    rates = np.linspace(_FIRST_RATE, 0, n_steps, endpoint=False)
    stride = min(max(_WEIGHTS_PER_CALL // codebook.size, 1), _MOST_STEPS_PER_CALL)
    for first in range(0, n_steps, stride):
        chosen = order[first : first + stride]
        rows = space.normalize(examples.source.take(chosen).block(0, len(chosen)).rows)
        rows, classes = as_kernel_rows(rows.astype(np.float64)), examples.targets[chosen]
        take_steps(rows, classes, rates[first:], codebook, labels, space.params_around(codebook)[0])
        codebook = np.array(space.normalize_units(codebook))
        progress.report("Tuning", first + len(chosen), n_steps)
    return codebook


@kernel
def take_steps(rows: Any, classes: Any, rates: Any, codebook: Any, labels: Any, ruler: MetricParams) -> None:
    """The winner moves towards a row of its own class, and away from any other."""
    for row in range(len(rows)):
        winner, least = 0, np.inf
        for unit in range(len(codebook)):
            score = exact_score(rows, row, codebook, unit, ruler)
            if score < least:
                winner, least = unit, score
        rate = rates[row] if labels[winner] == classes[row] else -rates[row]
        for feature in range(codebook.shape[1]):
            if not np.isnan(rows[row, feature]):
                codebook[winner, feature] += rate * (rows[row, feature] - codebook[winner, feature])
