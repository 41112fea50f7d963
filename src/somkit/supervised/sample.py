"""A bounded sample of examples as complete, scaled points, and ways to divide it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Places = NDArray[np.intp]

_ROWS_TO_COUNT_VALUES = 1000
_DOUBTFUL_FOR_A_MISTAKE = 10
_FEWEST_DOUBTFUL = 0.02
_SURE_ROWS = 4000
_SURE_ROWS_OF_A_CLASS = 200


@dataclass(frozen=True)
class Sample:
    """`targets` holds numbers where `n_classes` is 0, and otherwise each point's class, counted from 0."""

    points: Floats
    targets: NDArray[Any]
    weights: Floats
    n_classes: int

    def __len__(self) -> int:
        return len(self.points)

    def take(self, rows: Any) -> "Sample":
        return Sample(self.points[rows], self.targets[rows], self.weights[rows], self.n_classes)

    def thinned(self, most: int) -> "Sample":
        if len(self) <= most:
            return self
        rows, weights = draw(self.targets if self.n_classes else None, self.weights, most)
        return Sample(self.points[rows], self.targets[rows], weights, self.n_classes)

    def focused(self, scores: Floats) -> "Sample":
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
        """The targets as a column of numbers, or as a column of 0 and 1 for each class."""
        column = self.targets[rows, None]
        return (column == np.arange(self.n_classes)).astype(np.float64) if self.n_classes else column

    def tidied(self) -> "Sample":
        """Sorted by class and then by content, with copies of a row merged into one heavier row.

        A copy would vouch for its original in a validation. But rows also repeat by chance where columns
        have few values; those are separate observations, and stay so.
        """
        mixture = np.random.default_rng(0).standard_normal(self.points.shape[1])
        ordered = self.take(np.lexsort((self.targets, np.einsum("ij,j->i", self.points, mixture))))
        repeats = (ordered.points[1:] == ordered.points[:-1]).all(axis=1)
        if repeats.any() and not np.diff(ordered.targets)[repeats].any():
            firsts = np.flatnonzero(np.append(True, ~repeats))
            if _too_varied_to_coincide(ordered.points[firsts[:: -(-len(firsts) // _ROWS_TO_COUNT_VALUES)]]):
                weights = np.add.reduceat(ordered.weights, firsts)
                ordered = Sample(ordered.points[firsts], ordered.targets[firsts], weights, self.n_classes)
        return ordered.take(np.argsort(ordered.targets, kind="stable")) if self.n_classes else ordered


def draw(classes: NDArray[Any] | None, weights: Floats, most: int) -> tuple[Places, Floats]:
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


def _evenly(chances: Floats) -> Places:
    """A place is drawn wherever the chances add up to one more."""
    return np.flatnonzero(np.diff(np.floor(np.cumsum(chances) + 0.5), prepend=0))


def _too_varied_to_coincide(points: Floats) -> bool:
    n_values = 1 + np.count_nonzero(np.diff(np.sort(points, axis=0), axis=0), axis=0)
    return bool(np.log(n_values).sum() > 3 * np.log(max(len(points), 100)))
