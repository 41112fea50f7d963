"""The smooth vote: learn a metric, centre each unit's field under it, fit the votes, and add the patches."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..engine.search import Search
from ..engine.source import Source
from ..engine.space import Space
from ..engine.statistics import UnitSums
from .calibration import first_blend_to_hold
from .fields import Fields, Scorer, project
from .metric import first_metric, next_metric, sized
from .patches import learn_patches
from .sample import Sample, draw
from .solver import fit_votes

Floats = NDArray[np.float64]
Units = NDArray[np.intp]

MOST_VOTERS = 800

_CENTRING_STEPS = 2
_METRIC_ROUNDS = 2
_METRIC_ROWS = 4000
_PATCH_ROWS = 8000
_ROWS_WORTH_FOCUSING = 10_000
_PATCH_SHARES = (0.4, 0.3, 0.2, 0.6, 0.1, 0.0)  # of the scores, in order of preference
_FOLDS = 4
_CALIBRATION_ROWS = 600
_ROWS_THAT_CAN_SPARE_SOME = 12_000


class _Effort(NamedTuple):
    most_voters: int
    least_penalty: float
    n_steps: int
    worth: float = 1


# A close fit swings between the rows, and its gradients would point the metric the wrong way.
_ROUGH = _Effort(most_voters=300, least_penalty=0.1, n_steps=0)
_FINAL = _Effort(most_voters=MOST_VOTERS, least_penalty=0.01, n_steps=10)


def learn_fields(sample: Sample, unit_points: Floats, calibrate: bool, n_jobs: int | None) -> Fields:
    """Fields whose scores are the numbers to predict, or the logarithms of the classes' odds."""
    if not sample.n_classes:
        # Standard targets, so that neither their offset nor their size costs any digits.
        middle = np.average(sample.targets, weights=sample.weights)
        size = np.abs(sample.targets - middle).max() or 1.0
        fields = _train(replace(sample, targets=(sample.targets - middle) / size), unit_points, n_jobs)
        return fields.times(size, plus=middle)
    if calibrate:
        return _calibrated(sample, unit_points, n_jobs)
    return _blends(sample, unit_points, n_jobs)[0]


def _calibrated(sample: Sample, unit_points: Floats, n_jobs: int | None) -> Fields:
    """The metric and the centres have seen the labels too, so only rows held out of it all can calibrate."""
    can_spare = len(sample) >= _ROWS_THAT_CAN_SPARE_SOME
    n_parts = len(sample) // (3 * _CALIBRATION_ROWS) if can_spare else _FOLDS
    # The rows of a tiny class are never held out: it could not be learned without them.
    sizes = np.bincount(sample.targets)[sample.targets]
    parts = np.where(sizes > (n_parts if can_spare else 1), np.arange(len(sample)) % n_parts, -1)
    scores, held = np.empty((len(_PATCH_SHARES), 0, sample.n_classes)), np.empty(0, np.intp)
    for part in range(n_parts):
        if len(held) < _CALIBRATION_ROWS and len(rows := np.flatnonzero(parts == part)):
            blends = _blends(sample.take(parts != part), unit_points, n_jobs)
            # Scores are linear in the share, so the two ends give them all.
            most, none = (Scorer(blends[end], unit_points)(sample.points[rows]) for end in (0, -1))
            scores = np.hstack(
                [scores, [none + (most - none) * share / _PATCH_SHARES[0] for share in _PATCH_SHARES]]
            )
            held = np.append(held, rows)
    if not can_spare:
        blends = _blends(sample, unit_points, n_jobs)
    choice, sharpness = first_blend_to_hold(list(scores), sample.targets[held], sample.weights[held])
    return blends[choice].times(sharpness)


def _blends(sample: Sample, unit_points: Floats, n_jobs: int | None) -> list[Fields]:
    """Votes for classes, joined with patches in each of the `_PATCH_SHARES`."""
    fields, some = _train(sample, unit_points, n_jobs), sample.thinned(_PATCH_ROWS)
    some, centres = replace(some, points=project(some.points, fields.metric)), fields.centres(unit_points)
    patches = learn_patches(some, _winners(some, centres, n_jobs), centres)
    if patches is None:
        return [fields] * len(_PATCH_SHARES)
    totals = np.bincount(sample.targets, sample.weights, sample.n_classes)
    priors = np.log(totals / totals.sum() + 1e-12)
    return [
        replace(fields.times(1 - share, share * priors), patches=replace(patches, say=share * patches.say))
        if share
        else fields
        for share in _PATCH_SHARES
    ]


def _train(sample: Sample, unit_points: Floats, n_jobs: int | None) -> Fields:
    few = sample.thinned(_METRIC_ROWS)
    metric = first = first_metric(few)
    for _ in range(_METRIC_ROUNDS):
        fields = _fit(few, unit_points, sized(metric, few), _ROUGH, n_jobs)
        metric = next_metric(first, fields, unit_points, few)
    effort = _FINAL
    if sample.n_classes > 1 and len(sample) > _ROWS_WORTH_FOCUSING:
        whole, sample = sample, sample.focused(Scorer(fields, unit_points)(sample.points))
        effort = effort._replace(worth=whole.n_effective / sample.n_effective)
    return _fit(sample, unit_points, sized(metric, few), effort, n_jobs)


def _fit(sample: Sample, unit_points: Floats, metric: Floats, effort: _Effort, n_jobs: int | None) -> Fields:
    sample, homes = replace(sample, points=project(sample.points, metric)), project(unit_points, metric)
    units = np.arange(len(homes))
    if len(units) > effort.most_voters:
        units = _voters(sample, homes, effort.most_voters, n_jobs)
    centres = homes[units]
    for _ in range(_CENTRING_STEPS):
        centres = _centred(sample, centres, n_jobs)
    votes, base = fit_votes(sample, centres, effort.least_penalty, effort.n_steps, n_jobs, effort.worth)
    return Fields(metric, units, centres - homes[units], votes, base)


def _voters(sample: Sample, homes: Floats, most: int, n_jobs: int | None) -> Units:
    """Units from all over a large map, and for every class; busy ones are likelier."""
    winners = _winners(sample, homes, n_jobs)
    busy = np.bincount(winners, sample.weights / sample.weights.mean(), len(homes))
    classes = _leading_classes(sample, winners, len(homes)) if sample.n_classes else None
    return draw(classes, np.sqrt(busy) + 0.1, most)[0]


def _centred(sample: Sample, centres: Floats, n_jobs: int | None) -> Floats:
    """Move each centre towards the points that it wins: those of its leading class, if there are classes."""
    winners = _winners(sample, centres, n_jobs)
    weights = sample.weights / sample.weights.mean()
    if sample.n_classes:
        weights = weights * (_leading_classes(sample, winners, len(centres))[winners] == sample.targets)
    # A centre that followed a single point would put that row into the model.
    weights = weights * (np.bincount(winners, weights > 0)[winners] > 1)
    block = Source(sample.points, weights).block(0, len(sample))
    sums = UnitSums.of(block, winners, len(centres), np.zeros(centres.shape[1]), gaps=False).sums
    return (sums[:, :-1] + 0.5 * centres) / (sums[:, -1:] + 0.5)


def _leading_classes(sample: Sample, winners: Units, n_units: int) -> NDArray[np.intp]:
    """The class of most weight at each unit, with a handicap that lets small classes lead somewhere."""
    cells = winners * sample.n_classes + sample.targets
    totals = np.bincount(cells, sample.weights, n_units * sample.n_classes).reshape(n_units, -1)
    # Single precision makes ties of sums that differ only by rounding.
    return (totals / np.sqrt(totals.sum(axis=0) + 1e-300)).astype(np.float32).argmax(axis=1)


def _winners(sample: Sample, centres: Floats, n_jobs: int | None) -> Units:
    return Search(centres, Space.unscaled(centres.shape[1])).predict(Source(sample.points, n_jobs=n_jobs))
