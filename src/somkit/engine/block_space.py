"""The plain search, for distances that have no tuned kernel: all of them for a block of rows at a time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from ..types import Floats, Indices, Mask, State
from .kernels.exact import METRICS, MetricParams
from .metrics import OF_SHARES, Between, Metric, metric_of
from .space import Space

_DISTANCES_AT_ONCE = 1 << 16  # they stay in the cache
_PAIRS_AT_ONCE = 32
_MOST_ROUNDS = 16  # for more units than this, sorting is quicker than taking the least again and again


@dataclass(frozen=True)
class Part:
    """A metric over some of the features: those of one layer, or all.

    Attributes
    ----------
    name : the metric's name, or a function of two vectors
    features : their places
    scale : what each is multiplied by first
    covariance : that of the scaled training rows, for a metric that takes it
    weight : its share of a row, beside the other parts
    factor : what its squared distance is multiplied by, beside the other parts
    takes_shares : whether units may hold shares where the metric wants sets, as they do in training
    """

    name: str | Between
    features: Indices
    scale: Floats
    covariance: Floats | None = None
    weight: float = 1.0
    factor: float = 1.0
    takes_shares: bool = False

    @cached_property
    def metric(self) -> Metric:
        metric = metric_of(self.name)
        return OF_SHARES.get(metric.reads, metric) if self.takes_shares else metric

    def distances(self, rows: NDArray[np.floating], units: Floats) -> Floats:
        """(rows, units), each over the cells that the row has. NaN where the metric gives no number."""
        rows, units = rows[:, self.features] * self.scale, units[:, self.features] * self.scale
        missing = np.isnan(rows)
        if not missing.any():
            return self._over(rows, units, np.arange(rows.shape[1]))
        if self.metric.takes_missing:
            distances = self._over(rows, units, np.arange(rows.shape[1]))
        else:
            distances = np.empty((len(rows), len(units)))
            for alike in _alike(missing):
                present = np.flatnonzero(~missing[alike[0]])
                distances[alike] = (
                    self._over(rows[alike][:, present], units[:, present], present) if len(present) else 0
                )
        shares = 1 - missing.mean(axis=1, keepdims=True)
        distances[shares[:, 0] == 0] = np.nan
        return distances / np.where(shares > 0, shares, 1) ** self.metric.growth

    def _over(self, rows: NDArray[np.floating], units: Floats, features: Indices) -> Floats:
        extra = () if self.covariance is None else (self.covariance[np.ix_(features, features)],)
        with np.errstate(all="ignore"):
            return self.metric.pairwise(rows, units, *extra)

    def squared(self, distances: Floats) -> Floats:
        return distances if self.metric.is_square else distances**2

    def confine(self, codebook: Floats) -> None:
        """Make the units fit to be measured, in place: a mean of sets is not a set."""
        shares = codebook[:, self.features]
        if self.metric.reads == "amounts":
            codebook[:, self.features] = np.maximum(shares, 0)
        elif self.metric.reads == "bits":
            codebook[:, self.features] = shares >= 0.5
        elif self.metric.reads == "presence":
            codebook[:, self.features] = _likeliest_set(shares.clip(0, 1))


def _alike(missing: Mask) -> Iterator[Indices]:
    """The rows that lack the same cells, a group at a time."""
    groups: dict[bytes, list[int]] = {}
    for row, pattern in enumerate(np.packbits(missing, axis=1)):
        groups.setdefault(pattern.tobytes(), []).append(row)
    return map(np.array, groups.values())


def _likeliest_set(shares: Floats) -> Mask:
    """For each unit its commonest features, as many as make the expected overlap with a row the greatest."""
    ranked = -np.sort(-shares, axis=1)
    shared = ranked.cumsum(axis=1)
    overlaps = shared / (np.arange(1, shares.shape[1] + 1) + shared[:, -1:] - shared)
    return (shares >= np.take_along_axis(ranked, overlaps.argmax(axis=1)[:, None], axis=1)) & (shares > 0)


@dataclass(frozen=True)
class BlockSpace(Space):
    """Distances by `parts`. Several are joined as the root of the sum of their squares, each by its factor.

    `scale` and `shares` describe a Euclidean `stand_in`, for what needs coordinates, such as the start.
    """

    has_kernel: ClassVar[bool] = False

    parts: tuple[Part, ...] = ()

    @classmethod
    def of(cls, parts: Sequence[Part], scale: Floats, shares: Floats) -> Self:
        """Named after its metrics, but never as a tuned space is."""
        name = name_of(part.name for part in parts)
        return cls(f"{name} by layer" if name in METRICS else name, scale, shares, tuple(parts))

    def __post_init__(self) -> None:
        for part in self.parts:
            width = len(part.features)
            fits = part.scale.shape == (width,) and np.isin(part.features, range(len(self.scale))).all()
            if (
                not fits
                or getattr(part.covariance, "shape", ()) != (width, width) * part.metric.takes_covariance
            ):
                raise ValueError("A distance does not fit the features.")

    @cached_property
    def stand_in(self) -> Space:
        return Space("euclidean", self.scale, self.shares)

    def params_around(self, codebook: Floats, extent: Floats | None = None) -> tuple[MetricParams, float]:
        self.require_kernel("This")
        return self.stand_in.params_around(codebook, extent)

    @property
    def for_training(self) -> Space:
        """Units that were sets in each epoch would soon be equal to their neighbours, and stay so."""
        if not any(part.metric.reads in OF_SHARES for part in self.parts):
            return self
        return replace(self, parts=tuple(replace(part, takes_shares=True) for part in self.parts))

    def to_state(self) -> State:
        parts = [{field.name: getattr(part, field.name) for field in fields(part)} for part in self.parts]
        return super().to_state() | {"parts": parts}

    def normalize(self, rows: Any) -> NDArray[Any]:
        return rows

    def normalize_units(self, codebook: Floats) -> Floats:
        codebook = np.array(codebook, np.float64)
        for part in self.parts:
            part.confine(codebook)
        return codebook

    def as_score(self, distances: Floats) -> Floats:
        return self.parts[0].squared(distances) if len(self.parts) == 1 else distances**2

    def pairwise(self, rows: NDArray[np.floating], units: Floats) -> Floats:
        """(rows, units). A row that lacks a whole part is measured by the others; NaN where it has none."""
        if len(self.parts) == 1:
            return self.parts[0].distances(rows, units)
        squares, present = np.zeros((len(rows), len(units))), np.zeros(len(rows))
        for part in self.parts:
            own = part.squared(part.distances(rows, units))
            usable = ~np.isnan(own).all(axis=1)
            own[~usable] = 0
            squares += part.factor * own
            present += part.weight * usable
        with np.errstate(all="ignore"):
            return np.sqrt(squares * (sum(part.weight for part in self.parts) / present)[:, None])

    def between(self, first: NDArray[np.floating], second: Floats) -> Floats:
        """Equal points lie 0 apart, even where the metric is not defined for them."""
        step = 1 if any(callable(part.name) for part in self.parts) else _PAIRS_AT_ONCE
        chunks = (slice(start, start + step) for start in range(0, len(first), step))
        found = np.concatenate([[], *(self.pairwise(first[at], second[at]).diagonal() for at in chunks)])
        return np.where(np.isnan(found) & (first == second).all(axis=1), 0, found)

    def blame(self, rows: NDArray[np.floating], units: Floats) -> Floats:
        """How much nearer each row is to its own one of `units` without each feature, or 0."""
        whole, parts = self.as_score(self.between(rows, units)), np.zeros(rows.shape)
        for feature in np.flatnonzero(self.scale):
            fewer = np.array(rows)
            fewer[:, feature] = np.nan
            parts[:, feature] = np.fmax(whole - self.as_score(self.between(fewer, units)), 0)
        return parts

    def search(self, rows: NDArray[np.floating], units: Floats, found: tuple[Indices, Floats]) -> None:
        """Fill in each row's first k units and their distances. Of equal ones the first wins."""
        nearest, distances = found
        step = max(_DISTANCES_AT_ONCE // len(units), 64)
        for start in range(0, len(rows), step):
            here = slice(start, start + step)
            nearest[here], distances[here] = _least(self.pairwise(rows[here], units), nearest.shape[1])
        distances[distances == np.finfo(np.float64).max] = np.inf
        lost = np.isinf(distances[:, 0])
        nearest[lost], distances[lost] = -1, np.nan


def only_features(space: Space, features: Indices) -> Space:
    """The space of some rising `features` alone, which hold all of a part or none of it."""
    scale, shares = space.scale[features], space.shares[features]
    if not shares.any():  # layers of weight 0, which can still be drawn and predicted
        return Space.unscaled(len(features))
    if not isinstance(space, BlockSpace):
        return Space(space.metric, scale, shares / shares.sum())
    kept = [part for part in space.parts if part.features[0] in features]
    parts = tuple(replace(part, features=features.searchsorted(part.features)) for part in kept)
    return BlockSpace.of(parts, scale, shares / shares.sum())


def name_of(metrics: Iterable[str | Between]) -> str:
    """One name for the metrics of a space."""
    names = {name if isinstance(name, str) else "custom" for name in metrics}
    return names.pop() if len(names) == 1 else "mixed"


def space_from_state(state: State) -> Space:
    """The inverse of `Space.to_state`."""
    scale, shares = (np.array(state[name], np.float64) for name in ("scale", "shares"))
    if not all(((values >= 0) & (values < np.inf)).all() and values.any() for values in (scale, shares)):
        raise ValueError("Its scaling is not made of positive numbers.")
    if not state.get("parts"):
        return Space(state["metric"], scale, shares)
    return BlockSpace(state["metric"], scale, shares, tuple(Part(**part) for part in state["parts"]))


def _least(matrix: Floats, k: int) -> tuple[Indices, Floats]:
    """The places and values of the `k` least in each row, with NaN last. The matrix is used up."""
    np.fmin(matrix, np.finfo(np.float64).max, out=matrix)
    if k > _MOST_ROUNDS:
        places = matrix.argsort(kind="stable")[:, :k]
        return places, np.take_along_axis(matrix, places, axis=1)
    places, values, rows = (
        np.empty((k, len(matrix)), np.intp),
        np.empty((k, len(matrix))),
        np.arange(len(matrix)),
    )
    for rank in range(k):
        at = rows, matrix.argmin(axis=1)
        places[rank], values[rank], matrix[at] = at[1], matrix[at], np.inf
    return places.T, values.T
