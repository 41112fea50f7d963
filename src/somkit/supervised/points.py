"""Between rows and the RBF network, which takes complete, scaled points."""

from functools import reduce
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import softmax

from ..engine.search import Search
from ..engine.source import Block, Source, refuse_infinity
from ..types import Floats, Indices, Mask
from .examples import NO_USABLE_ROW, Examples
from .network import Scorer
from .sample import TrainingSet, draw

# The scores, the shares that they give, or any numbers that put the likeliest class first.
type Form = Literal["scores", "shares", "ranking"]

MOST_ROWS = 32_000

_MOST_CELLS = 1 << 24
_FEWEST_ROWS = 2000
_FEWEST_DONORS, _MOST_DONORS = 4, 32
_FARTHEST = 1e100
_FARTHEST_IN_TRAINING = 1e15  # its square fits single precision


class Points:
    """Scales rows as a map does, around its middle and in units of its size, and fills in missing cells."""

    def __init__(self, search: Search) -> None:
        self.search, space = search, search.space
        units = space.normalize_units(search.codebook)
        self._origin = units.mean(axis=0)
        reach = np.abs((units - self._origin) * space.scale).max()
        size = np.abs(self._origin * space.scale).max()
        # Equal units have no reach but that of rounding.
        self._scale = space.scale / (reach if reach > 1e-13 * size else size or 1)
        self.of_units = (units - self._origin) * self._scale

    def sample(self, examples: Examples) -> TrainingSet:
        """The usable examples, or as many as time and memory allow, in single precision.

        A missing cell takes the mean of the row's nearest units.
        """
        most = min(max(_MOST_CELLS // examples.source.n_features, _FEWEST_ROWS), MOST_ROWS)
        chosen, weights = draw(examples.targets if examples.n_classes else None, examples.weights, most)
        source = examples.source.take(chosen)
        kept, usable = np.empty((len(chosen), source.n_features), np.float32), np.ones(len(chosen), bool)

        def keep(block: Block) -> int:
            rows, points, incomplete = self._read(block)
            if incomplete.any():
                donors = self._donors(rows[incomplete], _FEWEST_DONORS)
                nearby = reduce(np.add, (self.of_units[unit] for unit in donors)) / len(donors)
                points[incomplete] = self._filled(points[incomplete], nearby)
                usable[block.span][incomplete] = donors[0] >= 0
            kept[block.span] = points.clip(-_FARTHEST_IN_TRAINING, _FARTHEST_IN_TRAINING, out=points)
            return len(points)

        source.total(keep)
        sample = TrainingSet(kept, examples.targets[chosen], weights, examples.n_classes)
        if pd.isna(sample.targets[usable]).all(axis=0).any():
            raise ValueError(NO_USABLE_ROW)
        return (sample if usable.all() else sample.take(usable)).tidied()

    def answers(self, score: Scorer, source: Source, form: Form, prior: Floats) -> Floats:
        """Each row's answers in this `form`; `prior`, then NaN, with no usable value.

        An incomplete row is completed from each of its nearest units in turn, and their answers averaged.
        """
        answers = np.empty((source.n_rows, len(score.network.base)))

        def ask(points: Floats) -> Floats:
            return score(points) if form == "scores" else softmax(score(points), axis=1)

        ask_once = score.ranking if form == "ranking" else ask

        def fill(block: Block) -> int:
            rows, points, incomplete = self._read(block)
            here = answers[block.span]
            if not incomplete.any():
                here[:] = ask_once(points)
                return len(points)
            here[~incomplete] = ask_once(points[~incomplete])
            reaches = self._reaches(rows[incomplete])
            for reach in np.unique(reaches):
                alike = np.flatnonzero(incomplete)[reaches == reach]
                donors = self._donors(rows[alike], int(reach))
                guesses = sum(ask(self._filled(points[alike], self.of_units[unit])) for unit in donors)
                blank = np.append(prior, np.full(answers.shape[1] - len(prior), np.nan))
                here[alike] = np.where(donors[0, :, None] < 0, blank, guesses / len(donors))
            return len(points)

        cost = 4 * len(score.network.units) * (source.n_features + len(prior) + 16)
        source.total(fill, cost, "Predicting")
        return answers

    def _read(self, block: Block) -> tuple[Floats, Floats, Mask]:
        """The rows as the map measures them, the points, and which have missing cells."""
        refuse_infinity(block.rows)
        rows = self.search.space.normalize(block.rows)
        with np.errstate(over="ignore"):
            points = rows - self._origin
            points *= self._scale
        return rows, points.clip(-_FARTHEST, _FARTHEST, out=points), np.isnan(rows).any(axis=1)

    def _reaches(self, rows: Floats) -> Floats:
        """How many units each row could belong to, as a power of two. One or two values fit many."""
        shares = self.search.space.shares
        present = ~np.isnan(rows) @ shares
        n_columns = present / shares.max()
        reaches = np.where(present > 0, 1.5 * len(self.of_units) * (1 - present) / (1 + n_columns) ** 2, 0)
        return np.exp2(np.round(np.log2(np.maximum(reaches, _FEWEST_DONORS))))

    def _donors(self, rows: Floats, reach: int) -> Indices:
        """The nearest `reach` units, or an even choice of them, with one row for each rank."""
        nearest = self.search.find(Block.of(rows), min(reach, len(self.of_units)))[0]
        return nearest.T[:: -(-nearest.shape[1] // _MOST_DONORS)]

    def _filled(self, points: Floats, donors: Floats) -> Floats:
        missing = np.isnan(points)
        if self.search.space.metric == "cosine":
            # The cells that are present were given length 1, and now make room for the others.
            origin = self._origin * self._scale
            present = np.linalg.norm(np.where(missing, 0, donors + origin), axis=1, keepdims=True)
            lengths = np.linalg.norm(np.where(missing, 0, points + origin), axis=1, keepdims=True)
            points = (points + origin) * present / np.maximum(lengths, 1e-300) - origin
        return np.where(missing, donors, points)
