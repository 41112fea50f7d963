"""The control chart: novelty against time, and the columns behind it."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from ..data.dataset import Data, Labels
from ..estimators.model import AnyModel, map_of
from ..novelty.episodes import episodes
from ..types import Floats, Indices
from .canvas import FAINT, chart_axes, plain, set_title
from .colors import INK, class_colors
from .paths import time_axis, times_of

_MOST_POINTS = 2000
_MOST_STRIPS = 240


def control_chart(
    model: AnyModel, X: Data, *, times: Labels | None = None, n_columns: int = 6, ax: Axes | None = None
) -> Axes:
    """Each row's distance from normal against time, with the alarm line, and below it each column's part.

    The distance is in units of the alarm line, past which novelty is above 0.99. Shaded periods are the
    episodes that `metrics.drift` reports. Of more than 2,000 rows, each point is the highest of several.

    Parameters
    ----------
    X : the rows, in order
    times : a number or a date for each row; by default its number
    n_columns : how many columns to show: those that do most to make rows unusual
    """
    som = map_of(model)
    detector, source = som.require_detector(), som.rows(X)
    heights = detector.distances(source) / max(detector.limit, 1e-300)
    x, name, are_dates = times_of(times, source.n_rows)
    ax = chart_axes(ax, (9, 5))
    ax.set_axis_off()
    top, bottom = ax.inset_axes((0, 0.4, 1, 0.6)), ax.inset_axes((0, 0, 1, 0.37))
    top.sharex(bottom)
    _draw_distances(top, x, heights)
    for rows in episodes(heights > 1, detector.run_length):
        top.axvspan(x[rows[0]], x[rows[-1]], color=class_colors(6)[5], alpha=0.1, linewidth=0)
    starts = _starts(source.n_rows, _MOST_STRIPS)
    # A row counts fully from the alarm line on, and the less the farther it is below it.
    strengths = np.nan_to_num(heights).clip(0, 1) ** 4
    parts = np.nan_to_num(detector.column_shares(source, som.features_.axes.owners), copy=False)
    parts *= strengths[:, None]
    parts = np.add.reduceat(parts, starts) / np.diff(starts, append=source.n_rows)[:, None]
    _draw_parts(bottom, np.append(x[starts], x[-1]), parts, som.features_.axes.column_names, n_columns)
    time_axis(bottom.xaxis, name, are_dates)
    set_title(ax, f"{np.sum(heights > 1):,} of {len(heights):,} rows are unusual")
    return ax


def _starts(n_rows: int, most: int) -> Indices:
    return np.arange(0, n_rows, -(-n_rows // most))


def _draw_distances(ax: Axes, x: Floats, heights: Floats) -> None:
    starts = _starts(len(x), _MOST_POINTS)
    x, heights = x[starts], np.fmax.reduceat(heights, starts).clip(1e-2, 1e12)
    blue, red = class_colors(6)[[0, 5]]
    ax.plot(x, heights, color=blue, linewidth=0.7)
    ax.plot(x[heights > 1], heights[heights > 1], ".", color=red, markersize=3)
    ax.axhline(1, color=INK, linewidth=1, linestyle="--")
    ax.text(1.005, 1, "alarm", transform=ax.get_yaxis_transform(), va="center", fontsize="small")
    ax.set_yscale("log")
    low, high = ax.get_ylim()
    ax.yaxis.set_major_locator(
        LogLocator(subs=(1,) if high > 300 * low else (1, 2, 5) if high > 4 * low else "all")
    )
    ax.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    ax.yaxis.set_minor_formatter(NullFormatter())
    ax.set_ylabel("distance from normal")
    ax.tick_params(labelbottom=False)
    ax.spines[["top", "right"]].set_visible(False)


def _draw_parts(ax: Axes, edges: Floats, parts: Floats, names: list[str], n_columns: int) -> None:
    shown = np.argsort(-(parts**2).sum(axis=0), kind="stable")[: max(n_columns, 1)]
    levels = np.arange(len(shown) + 1) - 0.5
    mesh = ax.pcolormesh(edges, levels, parts[:, shown].T, cmap="Oranges", vmin=0, rasterized=True)
    ax.set_yticks(range(len(shown)), [plain(names[place], 22) for place in shown], fontsize="small")
    ax.set_ylim(levels[-1], levels[0])
    ax.tick_params(axis="y", length=0)
    ax.spines[:].set_color(FAINT)
    bar = ax.figure.colorbar(mesh, cax=ax.inset_axes((1.01, 0, 0.015, 1)), format="{x:.0%}")
    bar.set_label("column's part", fontsize="small")
    bar.ax.tick_params(labelsize="small", length=2)
