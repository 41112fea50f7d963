"""Plots of groups of rows: their shares in the clusters, and the map of one against another."""

from collections.abc import Hashable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.ticker import PercentFormatter

from ..columns.names import listed
from ..data.dataset import Data, Labels, Weights
from ..estimators.model import AnyModel, clustering_of
from ..metrics.cells import as_texts
from ..metrics.groups import by_group
from .canvas import add_legend, chart_axes, numbered, plain, set_title
from .colors import CHANGES, class_colors, ink_on
from .lettering import write
from .painter import add_cluster_borders, cells

_MOST_NAMED_BARS = 60
_WIDE_ENOUGH_FOR_A_NUMBER = 0.025
_ROWS_OF_DOUBT = 2  # added to each cell, so that one row against none is no large ratio


def shares(
    model: AnyModel,
    X: Data,
    groups: Labels = "source",
    *,
    sample_weight: Weights | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A bar for each group, divided into its shares in the clusters. See `metrics.by_group`.

    Parameters
    ----------
    groups : each row's group, or the name of that column of `X`; by default the file that it came from
    sample_weight : how much each row counts
    """
    names = clustering_of(model).cluster_names_
    table = by_group(model, X, groups, by="cluster", sample_weight=sample_weight).shares.fillna(0)
    widths, colors = table.to_numpy(), class_colors(len(names))
    ax = chart_axes(ax, (9, np.clip(1.2 + 0.3 * len(table), 1.5 + 0.2 * min(len(names), 16), 14)))
    bar, cluster = np.nonzero(widths)
    right, width = widths.cumsum(axis=1)[bar, cluster], widths[bar, cluster]
    corners = np.stack(
        [right[:, None] - np.outer(width, [1, 0, 0, 1]), bar[:, None] + [-0.4, -0.4, 0.4, 0.4]], -1
    )
    ax.add_collection(PolyCollection(list(corners), facecolors=colors[cluster], edgecolors="white", lw=0.4))
    inks, step = ink_on(colors), -(-len(table) // _MOST_NAMED_BARS)
    for one in np.flatnonzero(width > _WIDE_ENOUGH_FOR_A_NUMBER) if step == 1 else ():
        write(ax, right[one] - width[one] / 2, bar[one], str(cluster[one]), inks[cluster[one]], "x-small")
    ax.set_yticks(range(0, len(table), step), [plain(name, 30) for name in as_texts(table.index[::step])])
    ax.set(xlim=(0, 1), ylim=(len(table) - 0.5, -0.5), frame_on=False)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.tick_params(length=0, labelsize="small")
    add_legend(ax, numbered(names), colors, "cluster", longest=48)
    set_title(ax, f"Shares of the clusters, by {table.index.name}")
    return ax


def contrast(
    model: AnyModel,
    X: Data,
    groups: Labels = "source",
    between: Sequence[Hashable] = (),
    *,
    sample_weight: Weights | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The map of one group against another: red where the second has the larger share of its rows.

    A cell is the larger the more rows it holds.

    Parameters
    ----------
    groups : each row's group, or the name of that column of `X`; by default the file that it came from
    between : the two groups, unless there are only two. One alone is set against all the others.
    sample_weight : how much each row counts
    """
    counts = by_group(model, X, groups, by="unit", sample_weight=sample_weight).counts
    names, chosen = as_texts(counts.index), as_texts(between or counts.index)
    if len(chosen) not in (1, 2) or len(names) < 2 or not {*chosen} <= {*names}:
        raise ValueError(f"Name the two groups to set against each other. There are {listed(names)}.")
    second = counts.iloc[names.index(chosen[-1])]
    first = counts.iloc[names.index(chosen[0])] if len(chosen) == 2 else counts.sum() - second
    sides = np.array([first / first.sum(), second / second.sum()])
    doubt = _ROWS_OF_DOUBT / min(first.sum(), second.sum()) if sample_weight is None else 0.05 / len(first)
    ratios = np.where(sides.any(axis=0), np.log2((sides[1] + doubt) / (sides[0] + doubt)), np.nan)
    reach, sizes = max(np.nanmax(np.abs(ratios)), 1), (sides.max(axis=0) * len(first)).clip(0.15, 1)
    title = f"{chosen[-1]} (red) against {chosen[0] if len(chosen) == 2 else 'the others'} (blue)"
    key = "log2 of the ratio of shares"
    ax = cells(
        model, ratios, ax=ax, cmap=CHANGES, vmin=-reach, vmax=reach, sizes=sizes, colorbar=key, title=title
    )
    return add_cluster_borders(model, ax)
