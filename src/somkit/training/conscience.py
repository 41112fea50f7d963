"""Evening out how often the units win.

DeSieno's rule alone would have to push units far, one by one, and so tangles the map. The units are
first drawn into crowded regions together, by batch epochs in which the rows of busy units count more.
The rule then has only small differences to remove.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..engine.search import Search
from ..engine.source import Source
from ..schedules import Schedule
from ..types import Floats
from .batch import update
from .online import OnlineSchedule, train_online
from .plan import History, Plan, Snapshot

_RADII = np.geomspace(1.2, 0.5, 20)
_ROWS_PER_UNIT = 500
_CROWDING_POWER = 0.3
_STEPS_PER_UNIT = 1000
_LEARNING_RATE = (0.01, 0.002)
# DeSieno's B and C, for a map of one unit on data whose mean squared spread is 1.
_MEMORY = 0.01
_BIAS = 0.01


def even_out(
    source: Source, codebook: Floats, plan: Plan, strength: float, rng: np.random.Generator, history: History
) -> Iterator[Snapshot]:
    """Continue from a trained `codebook`. `strength` multiplies the bias against frequent winners."""
    n_units = len(codebook)
    sample = source.sample_by_weight(_ROWS_PER_UNIT * n_units, rng).ready_for_many_passes()
    codebook = _follow_crowds(sample, codebook, replace(plan, neighborhood="gaussian"))

    middle = Search(codebook.mean(axis=0, keepdims=True), plan.space)
    spread = sample.mean_of(plan.space.as_score(middle.winners(sample)[1][:, 0]))
    alone = replace(
        plan, neighborhood="bubble", schedule=Schedule(), radius=(1, 1), learning_rate=_LEARNING_RATE
    )
    n_steps = _STEPS_PER_UNIT * n_units
    schedule = OnlineSchedule(
        alone, n_steps, n_steps // 10, (_MEMORY / n_units, strength * _BIAS * spread * n_units)
    )
    yield from train_online(source, codebook, schedule, rng, history)


def _follow_crowds(sample: Source, codebook: Floats, plan: Plan) -> Floats:
    weights = np.ones(sample.n_rows)
    for radius in _RADII:
        search = Search(codebook, plan.space, plan.grid)
        units = search.predict(sample) + 1
        weights *= np.bincount(units)[units] ** _CROWDING_POWER
        weights = np.maximum(weights / weights.max(), 1e-6)
        codebook = update(codebook, search.accumulate(replace(sample, weights=weights)), plan, radius)
    return codebook
