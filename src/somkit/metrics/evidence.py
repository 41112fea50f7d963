"""The measurements behind a verdict. All but one pass of them are made on a sample."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..columns.automatic import Choices
from ..columns.chunked import part
from ..data.dataset import Dataset
from ..engine.copies import merge_copies
from ..engine.source import Source
from ..engine.statistics import measure
from ..estimators.som import SOM
from ..estimators.training_rows import TrainingRows
from ..novelty import history
from ..novelty.sample import is_sparse
from ..sampling import stratified
from ..training.preparing import examined
from ..types import Floats, Indices
from .distances import plain, squared
from .errors import Fit, explained_variance, topographic_error
from .trials import errors_of, trial_map

# The sample's rows, at these numbers of features.
_WIDTHS, _SAMPLE_ROWS = (100, 1000, 2000, 10_000), (10_000, 1000, 1000, 200)
_FOLDS, _ENOUGH_HELD_OUT = 5, 600
_ROWS_PER_UNIT_WITHOUT_BIAS = 200
_TRIAL_ROWS, _TRIAL_UNITS, _TRIAL_EPOCHS = 1500, 150, 10
_MOST_EPOCHS_TO_REPEAT = 50
_FURTHER_EPOCHS, _FURTHER_RADII = 4, (0.55, 0.8)
_SHUFFLED_SIDES, _GAIN_FROM_LUCK, _STANDARD_ERRORS = (6, 12), 0.01, 2
_PAIRS = 3000
_UNITS_TO_CHECK = 2000


class Figures(NamedTuple):
    quantization_error: float
    topographic_error: float
    explained_variance: float


class Evidence:
    """A map and a sample of usable `rows`, in their order, with copies merged into `weights`.

    What needs a trial map is measured only when it is asked for.
    """

    def __init__(self, som: SOM, source: Source) -> None:
        self.som, self.source, self.moments = som, source, measure(source)
        size = round(np.exp(np.interp(np.log(source.n_features), np.log(_WIDTHS), np.log(_SAMPLE_ROWS))))
        self.is_sample = source.n_rows > size
        sample = plain(source.sample_by_weight(size) if self.is_sample else source)
        rows = sample.all_rows()
        weights = np.ones(len(rows)) if sample.weights is None else sample.weights
        fit = Fit(som, sample)
        self.direct = Figures(
            fit.tally.quantization_error, fit.tally.topographic_error, fit.explained_variance
        )
        usable = np.flatnonzero((fit.winners[:] >= 0) & (weights > 0))
        firsts, merged = merge_copies(rows[usable], weights[usable])
        kept, self.weights = usable[firsts], merged / merged.mean()
        self.rows, self.units, self.distances = rows[kept], fit.winners[:][kept], fit.distances[:][kept]
        self._errors, self._variance = part(errors_of(sample, som.space_), kept), fit.variance
        self.n_rows, self.n_measured = round(source.n_rows * len(kept) / sample.n_rows), len(usable)
        self.is_training = bool(
            som.training_rows_ and som.training_rows_.are(TrainingRows.of(source, self.moments))
        )
        rng = np.random.default_rng(0)
        self._shuffled = rng.permutation(len(kept))  # so that any slice of it is a fair sample
        self._pairs = rng.integers(len(kept), size=(2, min(_PAIRS, size)))

    @cached_property
    def spreads(self) -> Floats:
        """The scaled deviation of each feature."""
        return np.nan_to_num(self.moments.deviation) * self.som.space_.scale

    @cached_property
    def choices(self) -> Choices:
        """What `scale="auto"` would do to the columns that it has not treated, where it applies."""
        schema, space = self.som.features_, self.som.space_
        if space.metric == "cosine" or not space.has_kernel or is_sparse(self.source) or schema.gridded:
            return Choices()
        treated = {decision.column for decision in schema.decisions if decision.rule != "code"}
        pooled = {place for layer in schema.layers.values() if layer.pooled for place in layer.places}
        return examined(schema, self.source, self.moments, treated, pooled)

    @cached_property
    def held_out(self) -> Figures:
        """The figures for rows that the map has not seen.

        A map flatters its training rows. By how much is measured by cross-validating maps of the same
        settings, with as many rows for each unit: on a long table, smaller maps on the sample.
        """
        grid, direct = self.som.grid_, self.direct
        if (
            not self.is_training
            or len(self.rows) < _FOLDS
            or self.n_rows > _ROWS_PER_UNIT_WITHOUT_BIAS * grid.n_units
        ):
            return direct
        # Past a unit for each row, more units change nothing.
        shape = grid.resized(min(len(self.rows) / self.n_rows, 2 * len(self.rows) / grid.n_units, 1)).shape
        settings = self.som.get_params() | {"shape": shape, "init": "pca", "device": "cpu"}
        if isinstance(self.som.n_epochs, int):
            settings["n_epochs"] = min(self.som.n_epochs, _MOST_EPOCHS_TO_REPEAT)
        seen, unseen = np.zeros((2, 4))
        for held in self._folds(_FOLDS)[: -(-_ENOUGH_HELD_OUT * _FOLDS // len(self.rows))]:
            rest = np.delete(np.arange(len(self.rows)), held)
            trial = self._trial(rest, **settings)
            seen, unseen = seen + self._sums(trial, rest), unseen + self._sums(trial, held)
        distance, folded, square = (unseen[:3] / unseen[3] - seen[:3] / seen[3]).clip(0).tolist()
        return Figures(
            direct.quantization_error + distance,
            min(direct.topographic_error + folded, 1),
            direct.explained_variance - (square / self._variance if self._variance else 0),
        )

    @cached_property
    def beats_shuffled(self) -> bool:
        """Whether held-out rows lie nearer to a map than to one of shuffled columns, by more than chance.

        Shuffling keeps each column's values and breaks all links between columns, as in parallel analysis
        (Horn 1965). A small map shows a broad link best, and a larger one a fine one, such as a spiral.
        """
        sides = {int(np.clip(len(self.rows) ** 0.5 / 2, 2, longest)) for longest in _SHUFFLED_SIDES}
        return any(map(self._beats_shuffled_at, sorted(sides)))

    def _beats_shuffled_at(self, side: int) -> bool:
        some, rng = np.sort(self._shuffled[:_TRIAL_ROWS]), np.random.default_rng(0)
        owners = self.som.features_.owners
        found = []
        for held in history.folds(len(some), 3, serial=False):
            rest, held = np.delete(some, held), some[held]
            drawn = rest[stratified(len(rest), len(rest), rng, self.weights[rest])]
            picks = rng.permuted(np.tile(drawn, (owners[-1] + 1, 1)), axis=1)[owners].T
            cells, square = (picks, np.arange(len(owners))), {"shape": (side, side), "wrap": False}
            maps = self._trial(rest, **square), self._fitted(cells, None, **square)
            distances = [each.winners(self._read(each, held))[1][:, 0] for each in maps]
            found.append([*distances, self.weights[held]])
            real, shuffled, weights = np.nan_to_num(np.hstack(found))
            whole, gains = max(weights @ shuffled, 1e-300), weights * (shuffled - real)
            gain, error = gains.sum() / whole, gains.std() * len(gains) ** 0.5 / whole
            if gain > 0.05 + 4 * error:  # beyond doubt
                break
        return bool(gain > _GAIN_FROM_LUCK + _STANDARD_ERRORS * error)

    @cached_property
    def order(self) -> float:
        """The correlation, over pairs of rows, between their distance in the data and on the grid."""
        return self._order(self.som, self.units)

    @cached_property
    def fresh_order(self) -> tuple[float, float]:
        """`order` and the topographic error of a small, freshly trained map of the same proportions."""
        grid = self.som.grid_
        learned, others = np.split(self._shuffled, [min(_TRIAL_ROWS, 2 * len(self.rows) // 3)])
        trial = self._trial(learned, shape=grid.resized(min(1, _TRIAL_UNITS / grid.n_units)).shape)
        # The map under judgement may not have seen these rows, so neither has its yardstick.
        _, folded, _, weight = self._sums(trial, others)
        return self._order(trial, trial.predict(self._read(trial, slice(None)))), folded / weight

    @cached_property
    def folded_share(self) -> float:
        """The topographic error of the rows' winners, taken as rows themselves. Noise does not raise it."""
        winners = self.som.search_.codebook[self.units[self._shuffled[:_UNITS_TO_CHECK]]]
        return topographic_error(self.som, Source(winners, n_jobs=self.source.n_jobs))

    def after_more_training(self) -> tuple[float, float]:
        """The explained variance before and after a few more epochs at a small radius."""
        # Other rows than the map was trained on, learned by heart, would always seem a gain.
        has_all = self.is_training and not self.is_sample
        learn, test = (self._shuffled,) * 2 if has_all else (self._shuffled[::2], self._shuffled[1::2])
        start = {"init": self.som.search_.codebook, "shape": self.som.grid_.shape}
        last = float(np.clip([np.inf, *self.som.history_["radius"]][-1], *_FURTHER_RADII))
        before = self._trial(learn, **start, n_epochs=0)
        after = self._trial(learn, **start, radius=(1.5 * last, last), n_epochs=_FURTHER_EPOCHS)
        return self._explained(before, test), self._explained(after, test)

    def with_more_units(self, side: int) -> float:
        """The variance that a square map explains in rows that it has not seen."""
        trial = self._trial(self._shuffled[::2][:_TRIAL_ROWS], shape=(side, side), wrap=False)
        return self._explained(trial, self._shuffled[1::2])

    def _folds(self, n_folds: int) -> list[Indices]:
        serial = history.follow_each_other(self.som.space_.normalize(self.rows), self.units, self.som.search_)
        return history.folds(len(self.rows), n_folds, serial)

    def _trial(self, rows: Indices, **changes: object) -> SOM:
        return self._fitted(rows, self.weights[rows], **changes)

    def _fitted(
        self, cells: Indices | tuple[Indices, Indices], weights: Floats | None, **changes: object
    ) -> SOM:
        som, grid = self.som, self.som.grid_
        settings = {"topology": grid.topology, "wrap": grid.wrap, "n_epochs": _TRIAL_EPOCHS} | changes
        settings |= {"n_jobs": som.n_jobs, "random_state": 0}
        errors, usual = (
            None if self._errors is None else self._errors[cells],
            som.search_.codebook.mean(axis=0),
        )
        return trial_map(som.space_, self.rows[cells], weights, usual, errors, **settings)

    def _read(self, trial: SOM, rows: Indices | slice) -> Dataset:
        return trial.dataset(self.rows[rows], errors=part(self._errors, rows))

    def _explained(self, trial: SOM, rows: Indices) -> float:
        return explained_variance(trial, self._read(trial, rows), self.weights[rows])

    def _sums(self, trial: SOM, rows: Indices) -> Floats:
        """The weighted sums of the distances, the folded rows, the squared distances and the rows."""
        units, distances = trial.winners(self._read(trial, rows), min(2, trial.grid_.n_units))
        folded, nearest = ~trial.grid_.touching(units[:, 0], units[:, -1]), distances[:, 0]
        return (
            np.array([nearest, folded, squared(trial.space_, nearest), units[:, 0] >= 0]) @ self.weights[rows]
        )

    @cached_property
    def _pair_distances(self) -> Floats:
        filled = np.where(np.isnan(self.rows), self.som.search_.codebook[self.units], self.rows)
        return self.som.space_.between(*filled[self._pairs])

    def _order(self, som: SOM, units: Indices) -> float:
        on_grid = som.grid_.distances(*units[self._pairs])
        if np.ptp(on_grid) == 0 or np.ptp(self._pair_distances) == 0:
            return np.nan
        # Ranks, so that a few far rows do not decide it.
        ranks = np.searchsorted(np.sort(self._pair_distances), self._pair_distances)
        return float(np.corrcoef(ranks, on_grid)[0, 1])
