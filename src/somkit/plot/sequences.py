"""Plots of rows that follow each other in time: frequencies by period, and transitions."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.ticker import FuncFormatter, MaxNLocator, PercentFormatter

from .. import metrics
from ..data.dataset import Data, Labels
from ..estimators.model import AnyModel
from ..metrics.sequences import Period, States
from ..types import Floats
from .canvas import add_color_bar, chart_axes, set_title
from .colors import COUNTS, ink_on
from .lettering import write

_MOST_WRITTEN = 20  # columns, and rows, of a table that also gives its numbers


def frequencies(
    model: AnyModel,
    X: Data,
    by: Period = "season",
    times: Labels | None = None,
    *,
    of: States = "units",
    ax: Axes | None = None,
) -> Axes:
    """The share of each season's, month's or year's rows in each unit. See `metrics.frequencies`.

    Parameters
    ----------
    by : "season", "month" or "year"
    times : each row's date; by default those of a gridded field
    of : "units" or "clusters"
    """
    return frequency_table(metrics.frequencies(model, X, by, times, of=of), of, ax)


def frequency_table(table: pd.DataFrame, of: str, ax: Axes | None) -> Axes:
    """The units run down and the periods across. A year without rows is left blank."""
    if (by := table.index.name) == "year":
        table = table.reindex(range(table.index.min(), table.index.max() + 1))
    ax = _shares(table.to_numpy().T, list(table.index), ax)
    ax.set(xlabel=by, ylabel=of.removesuffix("s"))
    set_title(ax, f"Frequency by {by} (%)")
    return ax


def transitions(
    model: AnyModel, X: Data, times: Labels | None = None, *, of: States = "units", ax: Axes | None = None
) -> Axes:
    """The chance of each unit after each; the diagonal is persistence. See `metrics.transitions`.

    Parameters
    ----------
    times : each row's time; by default that of a gridded field, or else the rows' order
    of : "units" or "clusters"
    """
    return transition_table(metrics.transitions(model, X, times, of=of), of, ax)


def transition_table(found: metrics.Transitions, of: str, ax: Axes | None) -> Axes:
    if not found.counts.any():
        raise ValueError("No row follows another in time, so there are no transitions.")
    ax = _shares(found.probabilities, list(range(len(found.counts))), ax)
    ax.set(xlabel=f"next {of.removesuffix('s')}", ylabel=of.removesuffix("s"))
    set_title(ax, "Transitions (%); the diagonal is persistence")
    return ax


def _shares(shares: Floats, names: Sequence[Hashable], ax: Axes | None) -> Axes:
    n_rows, n_columns = shares.shape
    ax = chart_axes(ax, (np.clip(0.4 * n_columns + 1.8, 4, 9), np.clip(0.3 * n_rows + 1, 3, 7)))
    colors = ScalarMappable(norm := Normalize(0, np.nanmax(shares)), COUNTS)
    ax.imshow(np.ma.masked_equal(shares, 0), COUNTS, norm, aspect="auto", interpolation="nearest")
    if max(shares.shape) <= _MOST_WRITTEN:
        rows, columns = np.nonzero(shares > 0)
        inks = ink_on(colors.to_rgba(shares[rows, columns]))
        for row, column, ink in zip(rows.tolist(), columns.tolist(), inks, strict=True):
            text = f"{percent:.0f}" if (percent := 100 * shares[row, column]) >= 1 else "<1"
            write(ax, column, row, text, ink, "x-small")
    ax.yaxis.set_major_locator(MaxNLocator(_MOST_WRITTEN, integer=True, min_n_ticks=1))
    n_ticks = _MOST_WRITTEN if len(str(names[-1])) < 4 else _MOST_WRITTEN // 2
    ax.xaxis.set_major_locator(MaxNLocator(n_ticks, integer=True, min_n_ticks=1))
    ax.xaxis.set_major_formatter(FuncFormatter(lambda x, _: str(names[int(x)]) if 0 <= x < n_columns else ""))
    ax.tick_params(length=0, labelsize="small")
    ax.spines[:].set_color("#cfcfcf")
    add_color_bar(ax, colors).formatter = PercentFormatter(1, 0)
    return ax
