"""A bounded sample of examples as complete, scaled points, and ways to divide it."""

from dataclasses import dataclass, replace

import numpy as np

from ..sampling import stratified
from ..types import Floats, Indices, Mask, Rows
from .responses import project

Targets = np.ndarray  # classes or numbers

_LONG_ROWS = 128
_ROWS_TO_COUNT_VALUES = 1000
_DOUBTFUL_FOR_A_MISTAKE = 10
_FEWEST_DOUBTFUL = 0.02
_SURE_ROWS = 4000
_SURE_ROWS_OF_A_CLASS = 200


@dataclass(frozen=True)
class TrainingSet:
    """`targets` holds each point's class, counted from 0, or where `n_classes` is 0 its row of numbers.

    A number that is not known is NaN.
    """

    points: Rows
    targets: Targets
    weights: Floats
    n_classes: int

    def __len__(self) -> int:
        return len(self.points)

    def take(self, rows: Indices | Mask) -> TrainingSet:
        return TrainingSet(self.points[rows], self.targets[rows], self.weights[rows], self.n_classes)

    def projected(self, metric: Floats) -> TrainingSet:
        return replace(self, points=project(self.points, metric.astype(self.dtype)))

    @property
    def dtype(self) -> type[np.floating]:
        """The precision to work in. Distances between long rows cost most, and differ enough for float32."""
        return np.float32 if self.points.shape[1] > _LONG_ROWS else np.float64

    def centred(self) -> Floats:
        """The points less their mean, each times the root of its share of the weight."""
        shares = (self.weights / self.weights.sum()).astype(self.dtype)
        offsets = self.points - shares @ self.points
        return np.multiply(offsets, np.sqrt(shares)[:, None], out=offsets)

    def mean(self) -> Floats:
        """Each class's share of the weight, or the mean of each target; 0 for one that no point has."""
        shares = self.weights / self.weights.sum()
        if self.n_classes:
            return np.bincount(self.targets, shares, self.n_classes).astype(np.float64)
        return shares @ np.nan_to_num(self.targets) / np.maximum(shares @ ~np.isnan(self.targets), 1e-300)

    def thinned(self, most: int) -> TrainingSet:
        if len(self) <= most:
            return self
        rows, weights = draw(self.targets if self.n_classes else None, self.weights, most)
        return TrainingSet(self.points[rows], self.targets[rows], weights, self.n_classes)

    def focused(self, scores: Floats) -> TrainingSet:
        """The rows near a border by these class scores, and a few heavier ones that stand for the others."""
        own = np.arange(len(self)), self.targets
        margins = scores[own] - np.where(self.outputs() > 0, -np.inf, scores).max(axis=1)
        doubtful = min(_DOUBTFUL_FOR_A_MISTAKE * np.mean(margins < 0) + _FEWEST_DOUBTFUL, 1)
        sizes = np.bincount(self.targets)[self.targets]
        wanted = np.maximum(_SURE_ROWS * sizes / len(self), _SURE_ROWS_OF_A_CLASS)
        chances = np.minimum(wanted * self.weights / np.bincount(self.targets, self.weights)[self.targets], 1)
        chances[margins <= np.quantile(margins, doubtful)] = 1
        drawn = _evenly(chances)
        return replace(self.take(drawn), weights=self.weights[drawn] / chances[drawn])

    @property
    def n_effective(self) -> float:
        """How many rows of equal weight would give a mean as exactly."""
        shares = self.weights / self.weights.sum()
        return float(1 / (shares @ shares))

    def outputs(self, rows: slice = slice(None)) -> Floats:
        """The numbers, or a column of 0 and 1 for each class."""
        if self.n_classes:
            return (self.targets[rows, None] == np.arange(self.n_classes)).astype(np.float64)
        return self.targets[rows]

    def tidied(self) -> TrainingSet:
        """Sorted by class and then by content, with copies of a row merged into one heavier row.

        A copy would vouch for its original in a validation. But rows also repeat by chance where columns
        have few values; those are separate observations, and stay so.
        """
        rng, outputs = np.random.default_rng(0), np.nan_to_num(self.targets.reshape(len(self), -1), nan=np.pi)
        # Equal rows have equal keys, and no others do.
        keys = np.einsum("ij,j->i", self.points, rng.standard_normal(self.points.shape[1]))
        order = np.lexsort((*outputs.T, keys))
        repeats, weights = np.diff(keys[order]) == 0, self.weights[order]
        if repeats.any() and not np.diff(outputs[order], axis=0)[repeats].any():
            firsts = np.flatnonzero(np.append(True, ~repeats))
            if _too_varied_to_coincide(
                self.points[order[firsts[stratified(len(firsts), _ROWS_TO_COUNT_VALUES)]]]
            ):
                order, weights = order[firsts], np.add.reduceat(weights, firsts)
        by_class = np.argsort(self.targets[order], kind="stable") if self.n_classes else slice(None)
        return replace(self.take(order[by_class]), weights=weights[by_class])


def draw(classes: Indices | None, weights: Floats, most: int) -> tuple[Indices, Floats]:
    """About `most` places, and weights that make them stand for all. Heavy ones are likelier to be drawn.

    Half of the places are shared out equally between the classes, so that a rare class is kept whole.
    """
    if len(weights) <= most:
        return np.arange(len(weights)), weights
    classes = np.zeros(len(weights), np.intp) if classes is None else classes
    totals = np.bincount(classes, weights)
    chances = weights / totals.sum() + weights / totals[classes] / np.count_nonzero(totals)
    for _ in range(8):  # what a certain place cannot use goes to the others
        chances = np.minimum(chances * most / chances.sum(), 1)
    # Each class in a fixed random order.
    order = np.random.default_rng(0).permutation(len(weights))
    order = order[np.argsort(classes[order].astype(np.int16), kind="stable")]
    drawn = np.sort(order[_evenly(chances[order])])
    return drawn, weights[drawn] / chances[drawn]


def _evenly(chances: Floats) -> Indices:
    """A place is drawn wherever the chances add up to one more."""
    return np.flatnonzero(np.diff(np.floor(np.cumsum(chances) + 0.5), prepend=0))


def _too_varied_to_coincide(points: Rows) -> bool:
    n_values = 1 + np.count_nonzero(np.diff(np.sort(points, axis=0), axis=0), axis=0)
    return bool(np.log(n_values).sum() > 3 * np.log(max(len(points), 100)))
