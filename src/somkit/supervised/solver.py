"""Finds the votes of all RBF centres together, by penalised least squares or log loss."""

from dataclasses import replace

import numpy as np
from scipy import linalg, optimize

from ..engine import threads
from ..sampling import stratified
from ..types import Floats, Rows
from .responses import Responder
from .sample import TrainingSet

_BLOCK_RESPONSES = 1 << 21
# Cross-validation by formula undersmooths a small sample, so each degree of freedom is counted dearer.
_PRICE_OF_FREEDOM = 1.2
_ROWS_FOR_A_MEAN = 64
_JITTER = 1e-6
_ODDS_PER_SHARE = 6.0
_LOG_LOSS_PENALTY = 0.3  # as a multiple of the penalty that is best for least squares


def fit_votes(
    sample: TrainingSet,
    centres: Floats,
    least_penalty: float,
    n_steps: int,
    n_jobs: int | None,
    worth: float = 1,
) -> tuple[Floats, Floats]:
    """The `votes` and the `base` of a network with these centres, for a sample that is projected already.

    The penalty is on the roughness of the scores, and generalised cross-validation (Craven and Wahba 1979)
    sets its size for each target. Class scores then take `n_steps` from least squares towards the least
    log loss, and become log odds. A focused sample is `worth` several plain ones of its size, and is
    penalised that much less.
    """
    if sample.n_classes or not np.isnan(sample.targets).any():
        return _solve(sample, centres, least_penalty, n_steps, n_jobs, worth)
    known = ~np.isnan(sample.targets)
    votes, base = np.zeros((len(centres), known.shape[1])), np.zeros(known.shape[1])
    alike: dict[bytes, list[int]] = {}
    for target in np.flatnonzero(known.any(axis=0)).tolist():
        alike.setdefault(known[:, target].tobytes(), []).append(target)
    for targets in alike.values():
        theirs = replace(sample, targets=sample.targets[:, targets]).take(known[:, targets[0]])
        votes[:, targets], base[targets] = _solve(theirs, centres, least_penalty, n_steps, n_jobs, worth)
    return votes, base


def _solve(
    sample: TrainingSet, centres: Floats, least_penalty: float, n_steps: int, n_jobs: int | None, worth: float
) -> tuple[Floats, Floats]:
    design = _Design(sample, centres, n_jobs)
    products, with_outputs = np.hsplit(design.products(), [len(centres) + 1])
    mean_response = products[-1, :-1]
    scatter = products[:-1, :-1] - np.outer(mean_response, mean_response)
    centres = centres.astype(np.float64)
    roughness = Responder(centres)(centres) + _JITTER * np.eye(len(centres))
    strengths, directions = linalg.eigh(scatter, roughness, check_finite=False)
    # Each column of `basis` combines the design's into a score; these are uncorrelated, and the last is 1.
    basis = linalg.block_diag(directions, 1.0)
    basis[-1, :-1] = -mean_response @ directions
    loadings, strengths = basis.T @ with_outputs, strengths.clip(0)
    penalties = _best_penalties(strengths, loadings[:-1], sample, least_penalty) / worth
    gains = np.vstack([1 / np.sqrt(strengths[:, None] + penalties), np.ones(len(penalties))])
    if n_steps and sample.n_classes:
        costs = np.vstack([_LOG_LOSS_PENALTY * penalties * gains[:-1] ** 2, 0])
        basis, start = basis * gains.T, _ODDS_PER_SHARE * loadings * gains
        fitted = basis @ _towards_log_odds(design, basis, costs, start, n_steps)
    else:
        fitted = basis @ (loadings * gains**2)
    return fitted[:-1], fitted[-1] - design.offset @ fitted[:-1]


def _towards_log_odds(design: _Design, basis: Floats, costs: Floats, start: Floats, n_steps: int) -> Floats:
    """In `basis` the problem is nearly round, so a few steps of L-BFGS are enough."""

    def objective(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(start.shape)
        loss, slopes = design.log_loss(basis @ weights)
        return loss + (costs * weights**2).sum() / 2, (basis.T @ slopes + costs * weights).ravel()

    found = optimize.minimize(
        objective, start.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": n_steps}
    )
    return found.x.reshape(start.shape)


def _best_penalties(strengths: Floats, loadings: Floats, sample: TrainingSet, least: float) -> Floats:
    """A penalty for each target, or one for all classes."""
    n_rows, mean, explained = sample.n_effective, sample.mean(), loadings**2
    if sample.n_classes:
        variances, explained = 1 - mean @ mean, explained.sum(axis=1, keepdims=True)
    else:
        variances = replace(sample, targets=(sample.targets - mean) ** 2).mean()
    penalties = max(strengths.sum(), 1e-6) / n_rows * np.geomspace(least, 1000, 25)
    gains = 1 / (strengths + penalties[:, None])
    errors = variances - (gains * (2 - strengths * gains)) @ explained
    unspent = 1 - _PRICE_OF_FREEDOM * (gains @ strengths[:, None]) / n_rows
    risks = np.where(unspent > 0.05, errors.clip(0) / np.maximum(unspent, 0.05) ** 2, np.inf)
    return penalties[risks.argmin(axis=0)]


class _Design:
    """Each centre's response to each point and a last column of ones, times the root of the point's share."""

    def __init__(self, sample: TrainingSet, centres: Floats, n_jobs: int | None) -> None:
        self._sample, self._n_jobs = sample, n_jobs
        self._roots = np.sqrt(np.maximum(sample.weights / sample.weights.sum(), 1e-24))[:, None]
        n_blocks = -(-len(sample) * len(centres) // _BLOCK_RESPONSES)
        n_blocks += n_blocks % 2 if len(sample) >= 1000 else 0
        edges = np.arange(n_blocks + 1) * len(sample) // n_blocks
        self._chunks = list(map(slice, edges[:-1], edges[1:], strict=True))
        self._blocks: dict[int, Rows] = {}
        # The log loss reads the blocks many times, and needs fewer digits than their products do.
        self._dtype = np.float32 if len(sample) * len(centres) > 1 << 20 else np.float64
        self._responder = Responder(centres)
        # Responses are measured from about their mean, so that their scatter loses no digits.
        self.offset = self._responder(sample.points[stratified(len(sample), _ROWS_FOR_A_MEAN)]).mean(axis=0)

    def products(self) -> Floats:
        """Fill the blocks; return the weighted mean products of the columns with columns, then outputs."""

        def fill(number: int) -> Floats:
            chunk, roots = self._chunks[number], self._roots[self._chunks[number]]
            block = np.ones((len(roots), len(self.offset) + 1))
            np.subtract(self._responder(self._sample.points[chunk]), self.offset, out=block[:, :-1])
            block *= roots
            self._blocks[number] = block.astype(self._dtype, copy=False)
            return np.vstack([block.T @ block, (self._sample.outputs(chunk) * roots).T @ block])

        return threads.total(fill, len(self._chunks), self._n_jobs).T

    def log_loss(self, fitted: Floats) -> tuple[float, Floats]:
        """The mean log loss of the class scores ``design @ fitted``, and its gradient."""

        def measure(number: int) -> Floats:
            block, chunk = self._blocks[number], self._chunks[number]
            roots, own = self._roots[chunk, 0], (self._sample.targets[chunk], np.arange(len(block)))
            scores = fitted.T.astype(block.dtype) @ block.T / roots
            scores -= scores.max(axis=0)  # SciPy's softmax would take the exponentials again for the loss
            odds = np.exp(np.maximum(scores, -40))  # denormal numbers are slow
            totals = odds.sum(axis=0)
            errors = odds / totals
            errors[own] -= 1
            return np.append(
                (errors * roots).astype(block.dtype) @ block, roots**2 @ (np.log(totals) - scores[own])
            )

        sums = threads.total(measure, len(self._blocks), self._n_jobs)
        return float(sums[-1]), sums[:-1].reshape(fitted.shape[::-1]).T
