"""Trains the RBF network: a metric, the centres under it, their votes, and a mixture for each class."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..types import Floats, Indices
from .calibration import can_spare, conformal_quantiles, folds, inverse_temperature
from .metric import first_metric, next_metric, sized
from .mixture import learn_mixture
from .network import RBFNetwork, Scorer
from .responses import Responder, project
from .sample import TrainingSet, draw
from .solver import fit_votes

MOST_CENTRES = 800

_CENTRING_STEPS = 2
_METRIC_ROUNDS = 2
_METRIC_ROWS = 4000
_MIXTURE_ROWS = 8000
_ROWS_WORTH_FOCUSING = 10_000
_USUAL_MIXTURE_SHARE = 0.4  # of the scores
_MIXTURE_SHARES = 0.0, 0.2, 0.4, 0.6
_CLASS_FOLDS, _ROWS_FOR_PROBABILITIES = 4, 600
# The share that an interval covers is then known to about 0.5%.
_NUMBER_FOLDS, _ROWS_FOR_QUANTILES = 8, 3000
_LEAST_SPREAD = 0.1  # as a share of the mean residual


class _Effort(NamedTuple):
    most_centres: int
    least_penalty: float
    n_steps: int
    worth: float = 1


# A close fit swings between the rows, and its gradients would point the metric the wrong way.
_ROUGH = _Effort(most_centres=300, least_penalty=0.1, n_steps=0)
_FINAL = _Effort(most_centres=MOST_CENTRES, least_penalty=0.01, n_steps=10)


def learn_classes(
    sample: TrainingSet, unit_points: Floats, calibrate: bool, n_jobs: int | None
) -> RBFNetwork:
    """A network whose scores are the logarithms of the classes' odds.

    The metric and the centres have seen the labels too, so only rows held out of it all can calibrate.
    """
    scores, rows = [], []
    for held in folds(sample, _CLASS_FOLDS, _ROWS_FOR_PROBABILITIES if calibrate else 0):
        whole = _with_mixture(sample.take(~held), unit_points, n_jobs)
        ends = (_blend(whole, share, sample) for share in (0, 1))
        scores.append([Scorer(network, unit_points)(sample.points[held]) for network in ends])
        rows.append(np.flatnonzero(held))
    if not (rows and can_spare(sample)):
        whole = _with_mixture(sample, unit_points, n_jobs)
    if not rows:
        return _blend(whole, _USUAL_MIXTURE_SHARE, sample)
    (votes, densities), held_out = np.hstack(scores), np.concatenate(rows)
    truth = sample.targets[held_out], sample.weights[held_out]
    (_, factor), share = min(
        (inverse_temperature(votes + share * (densities - votes), *truth), share) for share in _MIXTURE_SHARES
    )
    return _blend(whole, share, sample).times(factor)


def learn_numbers(
    sample: TrainingSet, unit_points: Floats, levels: Sequence[float], n_jobs: int | None
) -> tuple[RBFNetwork, Floats]:
    """A network whose scores are the targets, and for each target and level a multiple of its spread.

    With `levels` the scores go on with the logarithm of each target's spread, which says how many times
    the usual its error is there. A quantile is the prediction plus that multiple of the spread.
    """
    n_targets, errors, weights = sample.targets.shape[1], [], []
    for held in folds(sample, _NUMBER_FOLDS, _ROWS_FOR_QUANTILES if levels else 0):
        network = _regressed(sample.take(~held), unit_points, True, n_jobs)
        said, log_spreads = np.hsplit(Scorer(network, unit_points)(sample.points[held]), 2)
        errors.append((sample.targets[held] - said) / np.exp(log_spreads))
        weights.append(sample.weights[held])
    if not (errors and can_spare(sample)):
        network = _regressed(sample, unit_points, bool(levels), n_jobs)
    if not levels:
        return network, np.empty((n_targets, 0))
    by_target = np.vstack([np.empty((0, n_targets)), *errors]).T
    n_needed = int(np.ceil(1 / min(min(levels), 1 - max(levels)) - 1 - 1e-9))
    if (n_known := np.count_nonzero(~np.isnan(by_target), axis=1).min()) < n_needed:
        raise ValueError(
            f"These quantiles need {n_needed:,} rows with a target, and there are {n_known:,}. "
            "Ask for levels nearer to 0.5."
        )
    return network, np.array([conformal_quantiles(own, np.concatenate(weights), levels) for own in by_target])


def _regressed(
    sample: TrainingSet, unit_points: Floats, with_spreads: bool, n_jobs: int | None
) -> RBFNetwork:
    # Standard targets count equally, and neither their offset nor their size costs any digits.
    middle = sample.mean()
    largest = np.nan_to_num(np.fmax.reduce(np.abs(sample.targets - middle)))
    largest[largest == 0] = 1
    squares = replace(sample, targets=((sample.targets - middle) / largest) ** 2).mean()
    size = largest * np.sqrt(np.where(squares > 0, squares, 1))
    sample = replace(sample, targets=(sample.targets - middle) / size)
    network = _train(sample, unit_points, n_jobs)
    if not with_spreads:
        return network.times(size, plus=middle)
    residuals = np.abs(sample.targets - Scorer(network, unit_points)(sample.points))
    floor = _LEAST_SPREAD * replace(sample, targets=residuals).mean() + 1e-12
    logs = replace(sample.projected(network.metric), targets=np.log(residuals + floor))
    votes, base = fit_votes(logs, network.centres(unit_points), _ROUGH.least_penalty, 0, n_jobs)
    # Residuals of training rows show where errors are large, but not how large: a close fit shrinks them.
    return replace(
        network,
        votes=np.hstack([network.votes * size, votes]),
        base=np.append(network.base * size + middle, base - logs.mean()),
    )


def _with_mixture(sample: TrainingSet, unit_points: Floats, n_jobs: int | None) -> RBFNetwork:
    network = _train(sample, unit_points, n_jobs)
    some = sample.thinned(_MIXTURE_ROWS).projected(network.metric)
    return replace(network, mixture=learn_mixture(some, network.centres(unit_points)))


def _blend(network: RBFNetwork, share: float, sample: TrainingSet) -> RBFNetwork:
    """The network in which the mixture, with the classes' shares as priors, has this share of the scores."""
    if network.mixture is None or not share:
        return replace(network, mixture=None)
    mixture = replace(network.mixture, weight=share * network.mixture.weight)
    return replace(network.times(1 - share, plus=share * np.log(sample.mean() + 1e-12)), mixture=mixture)


def _train(sample: TrainingSet, unit_points: Floats, n_jobs: int | None) -> RBFNetwork:
    few = sample.thinned(_METRIC_ROWS)
    metric = first = first_metric(few)
    for _ in range(_METRIC_ROUNDS):
        network = _fit(few, unit_points, sized(metric, few), _ROUGH, n_jobs)
        metric = next_metric(first, network, unit_points, few)
    effort = _FINAL
    if sample.n_classes > 1 and len(sample) > _ROWS_WORTH_FOCUSING:
        whole, sample = sample, sample.focused(Scorer(network, unit_points, sample.dtype)(sample.points))
        effort = effort._replace(worth=whole.n_effective / sample.n_effective)
    return _fit(sample, unit_points, sized(metric, few), effort, n_jobs)


def _fit(
    sample: TrainingSet, unit_points: Floats, metric: Floats, effort: _Effort, n_jobs: int | None
) -> RBFNetwork:
    sample, homes = sample.projected(metric), project(unit_points, metric)
    some, units = sample.thinned(_MIXTURE_ROWS), np.arange(len(homes))
    if len(units) > effort.most_centres:
        units = _chosen_units(some, homes.astype(sample.dtype), effort.most_centres)
    centres = homes[units].astype(sample.dtype)
    for _ in range(_CENTRING_STEPS):
        centres = _centred(some, centres)
    votes, base = fit_votes(sample, centres, effort.least_penalty, effort.n_steps, n_jobs, effort.worth)
    return RBFNetwork(metric, units, centres - homes[units], votes, base)


def _chosen_units(sample: TrainingSet, homes: Floats, most: int) -> Indices:
    """Units from all over a large map, and for every class; busy ones are likelier."""
    winners = Responder(homes).nearest(sample.points)
    busy = np.bincount(winners, sample.weights / sample.weights.mean(), len(homes))
    classes = _leading_classes(sample, winners, len(homes)) if sample.n_classes else None
    return draw(classes, np.sqrt(busy) + 0.1, most)[0]


def _centred(sample: TrainingSet, centres: Floats) -> Floats:
    """Move each centre towards the points that it wins: those of its leading class, if there are classes."""
    winners = Responder(centres).nearest(sample.points)
    weights = sample.weights / sample.weights.mean()
    if sample.n_classes:
        weights *= _leading_classes(sample, winners, len(centres))[winners] == sample.targets
    # A centre that followed a single point would put that row into the model.
    weights *= np.bincount(winners, weights > 0)[winners] > 1
    cells = weights.astype(sample.dtype), winners, np.arange(len(sample) + 1)
    members = sparse.csc_array(cells, (len(centres), len(sample)))
    won = members.sum(axis=1)[:, None]
    return (members @ sample.points + 0.5 * centres) / (won + 0.5)


def _leading_classes(sample: TrainingSet, winners: Indices, n_units: int) -> Indices:
    """The class of most weight at each unit, with a handicap that lets small classes lead somewhere."""
    cells = winners * sample.n_classes + sample.targets
    totals = np.bincount(cells, sample.weights, n_units * sample.n_classes).reshape(n_units, -1)
    # Single precision makes ties of sums that differ only by rounding.
    return (totals / np.sqrt(totals.sum(axis=0) + 1e-300)).astype(np.float32).argmax(axis=1)
