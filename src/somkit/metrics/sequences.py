"""What a map says of rows that follow each other in time: transitions, persistence and frequencies."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from ..checks import one_of
from ..columns.frames import Frame
from ..data import adapters
from ..data.arrays import place_of
from ..data.dataset import Data, Labels
from ..estimators.model import AnyModel, Model
from ..types import Floats, Indices, Mask

States = Literal["units", "clusters"]
Period = Literal["season", "month", "year"]

MOST_STATES = 5000
SEASONS = ("DJF", "MAM", "JJA", "SON")
_LONGEST_STEP = 1.5  # of the usual one: a long month passes, and one missing sample does not


@dataclass(frozen=True)
class Transitions:
    """How often a row in each unit is followed by one in each unit.

    Attributes
    ----------
    counts : (from, to)
    breaks : how many neighbouring rows were no pair, for a break in time or a row without values
    """

    counts: Indices
    breaks: int

    @property
    def probabilities(self) -> Floats:
        """The chance of each next unit, (from, to); NaN from a unit that nothing followed."""
        with np.errstate(invalid="ignore"):
            return self.counts / self.counts.sum(axis=1, keepdims=True)

    @property
    def persistence(self) -> Floats:
        """Each unit's chance of winning the next row too."""
        return self.probabilities.diagonal().copy()

    @property
    def mean_duration(self) -> Floats:
        """The steps that a stay in each unit lasts, 1 / (1 - persistence), which no break cuts short."""
        with np.errstate(divide="ignore"):
            return 1 / (1 - self.persistence)


@dataclass(frozen=True)
class StateSequence:
    """The state of each row, as (series, steps) with -1 for none, and any time of each step."""

    states: Indices
    n_states: int
    times: pd.Index | None

    @classmethod
    def of(cls, model: AnyModel, X: Data, times: Labels | None = None, of: States = "units") -> StateSequence:
        one_of("of", of, ("units", "clusters"))
        whole = Model.of(model)
        if isinstance(times, str) and adapters.adapter_name(X) == "scans":
            from ..data import scans  # it brings in the table readers

            data = scans.read(X, whole.schema, None, None, [times])
            times = data.columns[times][:]
        else:
            data = whole.som_.dataset(X)
        if of == "units":
            states, n_states = whole.som_.predict(data), whole.som_.grid_.n_units
        elif whole.clustering_ is None:
            raise ValueError("This model has no clusters. Train it with some.")
        else:
            states, n_states = whole.clustering_.predict(data), whole.clustering_.n_clusters_
        samples = data.samples
        if samples is not None and samples.beside is not None and (times is None or isinstance(times, str)):
            if (name := times or samples.time) is None:
                raise ValueError(
                    "None of the samples' dimensions is time. Name the one to follow as `times`."
                )
            if name not in (*samples.dims, *samples.beside.variables) or samples.beside[name].ndim != 1:
                raise ValueError(f"{name!r} is no coordinate along one of the samples' dimensions.")
            along = samples.beside[name]
            states = np.moveaxis(states.reshape(samples.shape), samples.dims.index(along.dims[0]), -1)
            return cls(states.reshape(-1, along.size), n_states, along.to_index())
        return cls(states[None], n_states, _times_of(X, times, len(states)))

    def transitions(self) -> Transitions:
        if self.n_states > MOST_STATES:
            raise ValueError(
                f"Transitions among {self.n_states:,} units are past the limit of {MOST_STATES:,}."
            )
        order, follows = (slice(None), True) if self.times is None else _steps(self.times)
        states = self.states[:, order]
        before, after = states[:, :-1], states[:, 1:]
        paired = follows & (before >= 0) & (after >= 0)
        counts = np.bincount((before * self.n_states + after)[paired], minlength=self.n_states**2)
        return Transitions(counts.reshape(self.n_states, -1), int(paired.size - paired.sum()))

    @property
    def has_dates(self) -> bool:
        return hasattr(type(self.times), "month")  # pandas' dates, or those of a model calendar

    def frequencies(self, by: Period) -> pd.DataFrame:
        one_of("by", by, ("season", "month", "year"))
        if not self.has_dates:
            raise ValueError(f"Frequencies by {by} need the date of each row. Give them as `times`.")
        numbers = np.asarray(getattr(self.times, "year" if by == "year" else "month"), np.float64)
        codes, periods = pd.factorize(numbers % 12 // 3 if by == "season" else numbers, sort=True)
        usable = (self.states >= 0) & (codes >= 0)
        pairs = (codes * self.n_states + self.states)[usable]
        counts = np.bincount(pairs, minlength=len(periods) * self.n_states).reshape(len(periods), -1)
        names = [SEASONS[int(period)] if by == "season" else int(period) for period in periods]
        with np.errstate(invalid="ignore"):
            return pd.DataFrame(counts / counts.sum(axis=1, keepdims=True), pd.Index(names, name=by))


def _times_of(X: Data, times: Labels | None, n_rows: int) -> pd.Index | None:
    if isinstance(times, str):
        table = Frame.of(X)
        times = table.column(place_of(times, table.names))
    elif times is None and isinstance(index := getattr(X, "index", None), pd.DatetimeIndex | pd.PeriodIndex):
        times = index
    if times is None:
        return None
    if np.shape(times) != (n_rows,):
        raise ValueError(f"The times have shape {np.shape(times)}, but there are {n_rows:,} rows.")
    index = times.to_index() if hasattr(times, "to_index") else pd.Index(times)  # type: ignore[union-attr]
    if isinstance(index, pd.PeriodIndex):
        return index.to_timestamp()
    return pd.to_datetime(index, format="ISO8601") if index.inferred_type in ("string", "date") else index


def _steps(times: pd.Index) -> tuple[Indices, Mask]:
    """The rows in the order of time, and whether each comes one usual step after the one before."""
    numbers = np.where(times.isna(), np.nan, getattr(times, "asi8", times)).astype(np.float64)
    # Where a time recurs, the table holds several series, one after the other.
    order = np.argsort(numbers, kind="stable") if times.dropna().is_unique else np.arange(len(times))
    steps = np.diff(numbers[order])
    if not (steps > 0).any():
        return order, steps > 0
    usual = np.quantile(steps[steps > 0], 0.5, method="lower")
    return order, (steps > 0) & (steps < _LONGEST_STEP * usual)


def transitions(
    model: AnyModel, X: Data, times: Labels | None = None, *, of: States = "units"
) -> Transitions:
    """Count which unit follows which, and so how long each one persists (Hewitson and Crane 2002).

    No pair is counted across a break in time, which is a step half as long again as the median one, nor
    from one series to the next, such as the members of an ensemble.

    Parameters
    ----------
    X : rows as `SOM.fit` takes them
    times : the date or number of each row, or the name of that column or coordinate
        By default a field's time, or a frame's index of dates. Without any, each row follows the last.
    of : "units" or "clusters"
    """
    return StateSequence.of(model, X, times, of).transitions()


def frequencies(
    model: AnyModel, X: Data, by: Period = "season", times: Labels | None = None, *, of: States = "units"
) -> pd.DataFrame:
    """The share of each season's, month's or year's rows that each unit wins, as periods x units.

    The seasons are DJF, MAM, JJA and SON, by their months. The other parameters are those of `transitions`.
    """
    table = StateSequence.of(model, X, times, of).frequencies(by)
    table.columns.name = of.removesuffix("s")
    return table
