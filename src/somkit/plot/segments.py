"""Charts of clusters: what they are like, how they join, and how many to have."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from scipy.cluster import hierarchy

from .. import metrics
from ..clustering.stability import SHAKY
from ..columns.chunked import pair_counts
from ..columns.dates import date_text, holds_dates
from ..data.dataset import Data, Weights
from ..estimators.model import AnyModel, clustering_of, map_of
from .canvas import FAINT, add_color_bar, add_legend, chart_axes, new_figure, numbered, plain, set_title
from .colors import CHANGES, INK, N_CLASS_COLORS, class_colors, ink_on, paler
from .lettering import write

_MOST_LINES, _MOST_PANELS, _MOST_BRANCHES = 40, 12, 40
_MOST_WRITTEN = 24  # clusters whose figures fit in the cells


def profile(model: AnyModel, *, ax: Axes | None = None) -> Axes:
    """A heat map of features by clusters, with each cluster's mean, median or share in the cells.

    Red is above the whole table and blue below it. Of many features it shows the 40 that differ most.
    """
    clustering = clustering_of(model)
    profiles, schema, k = clustering.clusters_.profiles, clustering.som_.features_, clustering.n_clusters_
    map_of(model).features_.require_columns("The profile")
    features = np.sort(profiles.telling()[:_MOST_LINES])
    ax = chart_axes(ax, (min(3.6 + 0.85 * k, 24), 2.4 + 0.27 * len(features)))
    is_median = ~np.isnan(profiles.medians).any(axis=0)
    figures = np.where(is_median, profiles.medians, np.vstack([profiles.own_means, profiles.own_overall]))
    # A cell's colour is that of the figure written in it, in deviations as the map sees the column.
    effects = np.vstack([profiles.effects, np.zeros(len(is_median))])
    if is_median.any():
        seen = schema.transformed(figures.copy())
        shifts = (seen - seen[-1]) / np.where(profiles.deviation > 0, profiles.deviation, np.inf)
        effects = np.where(is_median, np.nan_to_num(shifts), effects)
    cells = ax.imshow(effects[:, features].T, CHANGES, Normalize(-2, 2), aspect="auto")
    for line, feature in enumerate(features if k <= _MOST_WRITTEN else ()):
        is_share = schema.owners[feature] in schema.categories
        is_date = holds_dates(schema, feature, figures[-1, feature])
        inks = ink_on(cells.to_rgba(effects[:, feature]))
        for place in np.flatnonzero(np.isfinite(figures[:, feature])).tolist():
            value = figures[place, feature]
            text = f"{value:.0%}" if is_share else date_text(value) if is_date else _short(value)
            write(ax, place, line, text, inks[place], "small")
    kinds = {"medians" if median else "means" for median in is_median[features]}
    titles = [
        plain(schema.feature_names[feature], 34)
        + (" (median)" if is_median[feature] and len(kinds) > 1 else "")
        for feature in features
    ]
    ax.set_yticks(range(len(features)), titles)
    names = [*numbered(clustering.cluster_names_), "all"]
    ax.set_xticks(range(k + 1), [plain(name, 48) for name in names], rotation=30, ha="right")
    ax.tick_params(length=0, labelsize="small")
    ax.set_frame_on(False)
    add_color_bar(ax, cells, "deviations from the whole table")
    set_title(ax, f"{' and '.join(sorted(kinds)).capitalize()} by cluster")
    return ax


def boxes(
    model: AnyModel, X: Data, columns: Sequence[str] | None = None, sample_weight: Weights | None = None
) -> Figure:
    """Box plots by cluster, a panel for each numeric column: the median, the quartiles, and 5% to 95%.

    `columns` may name those of a frame that are no features. By default they are the 12 features in which the
    clusters differ most. `X` may also be the table that `metrics.profile` gave.
    """
    clustering = clustering_of(model)
    is_profile = getattr(getattr(X, "columns", None), "names", None) == ["column", "statistic"]
    table: pd.DataFrame = X if is_profile else metrics.profile(model, X, sample_weight)
    known = {name.removesuffix(" (year)"): name for name, statistic in table if statistic == "median"}
    if columns is None:
        clustering.som_.features_.require_columns("Choosing what to show")
        telling = np.array(clustering.som_.features_.feature_names)[clustering.clusters_.profiles.telling()]
        columns = [name for name in telling if name in known][:_MOST_PANELS]
    if unknown := [name for name in columns if name not in known]:
        raise ValueError(f"The table has no numeric column {unknown[0]!r}.")
    if not len(columns):
        raise ValueError("Box plots need a numeric column. The profile shows categories.")
    k, across = clustering.n_clusters_, min(len(columns), 4)
    down = -(-len(columns) // across)
    figure = new_figure((2.5 * across + 2.8, down * min(0.7 + 0.24 * k, 12)), "constrained")
    panels = figure.subplots(down, across, sharey=True, squeeze=False).ravel()
    for ax, name in zip(panels, columns, strict=False):
        quantiles = table[known[name]][["5%", "25%", "median", "75%", "95%"]]
        low, first, middle, third, high = quantiles[:k].to_numpy().T
        ax.hlines(range(k), low, high, INK, linewidth=0.8, zorder=1)
        ax.barh(range(k), third - first, 0.7, first, color=paler(class_colors(k), 0.75), zorder=2)
        ax.vlines(middle, np.arange(k) - 0.35, np.arange(k) + 0.35, INK, zorder=3)
        ax.axvline(table[known[name], "median"].iloc[-1], color=FAINT, linestyle=":", linewidth=0.8, zorder=0)
        if np.nanmin(low) > 0 and np.nanmax(high) > 100 * np.nanmin(low):
            ax.set_xscale("log")
        ax.use_sticky_edges = False
        ax.margins(0.05)
        ax.spines[["top", "right", "left"]].set_visible(False)
        ax.tick_params(labelsize="small", left=False)
        ax.set_title(plain(known[name], 28), size="small")
    for ax in panels[len(columns) :]:
        ax.remove()
    panels[0].set_yticks(range(k), [plain(name, 48) for name in numbered(clustering.cluster_names_)])
    panels[0].invert_yaxis()
    return figure


def dendrogram(
    model: AnyModel, X: Data, sample_weight: Weights | None = None, *, ax: Axes | None = None
) -> Axes:
    """The top of the tree in which the units join, over a bar of each branch's rows by cluster.

    It is the tree that the methods "ward", "average" and "consensus" cut. For the others it is Ward's.
    """
    clustering = clustering_of(model)
    rows, k = clustering.placed(X, sample_weight), clustering.n_clusters_
    tree, leaves = clustering.tree(rows)
    ax = chart_axes(ax, (9, 4.5))
    n_branches = int(np.clip(np.count_nonzero(tree[:, 2]) + 1, 2, _MOST_BRANCHES))
    drawn = hierarchy.dendrogram(
        tree, n_branches, "lastp", ax=ax, link_color_func=lambda _: INK, no_labels=True
    )
    shown = drawn["leaves"]
    places, nodes = np.empty(len(tree) + 1, np.intp), hierarchy.to_tree(tree, rd=True)[1]
    for place, node in enumerate(shown):
        places[nodes[node].pre_order()] = place
    units, labels, sizes = pair_counts(rows.winners, clustering.label_column(rows, within_limits=False), k)
    lengths, top = np.zeros((k, len(shown))), 1.05 * tree[-1, 2] or 1
    np.add.at(lengths, (labels, places[leaves[units]]), sizes)
    lengths *= -0.3 * top / lengths.sum(axis=0).max()
    for own, start, color in zip(lengths, lengths.cumsum(axis=0) - lengths, class_colors(k), strict=True):
        middles = 5 + 10 * np.flatnonzero(own)  # as SciPy spaces them
        ax.bar(middles, own[own < 0], 8, start[own < 0], color=color)
    ax.set_yticks([tick for tick in ax.get_yticks() if 0 <= tick <= top])
    ax.set(ylim=(-0.32 * top, top), ylabel="distance at which branches join", xlabel="rows of each branch")
    ax.spines[["top", "right", "bottom"]].set_visible(False)
    if k <= N_CLASS_COLORS:
        add_legend(ax, numbered(clustering.cluster_names_), class_colors(k), longest=48)
    set_title(ax, "How the units join")
    return ax


def cluster_counts(
    model: AnyModel, X: Data, sample_weight: Weights | None = None, *, ax: Axes | None = None
) -> Axes:
    """The explained variance, silhouette and stability of 2 to 12 clusters, to choose their number by."""
    clustering = clustering_of(model)
    table = clustering.compare_counts(X, sample_weight=sample_weight).table
    ax = chart_axes(ax, (6.5, 3.8))
    for name, color, marker in zip(table, class_colors(3), "os^", strict=True):
        ax.plot(table[name], color=color, marker=marker, label=name.replace("_", " "), clip_on=False)
    ax.axhline(SHAKY, color=class_colors(3)[2], linestyle=":", linewidth=0.8, label="shaky below this")
    if clustering.n_clusters_ in table.index:
        ax.axvspan(
            clustering.n_clusters_ - 0.2, clustering.n_clusters_ + 0.2, color="0.92", label="this model"
        )
    ax.set(xticks=table.index, xlabel="number of clusters", ylim=(min(0, table.min().min()), 1))
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize="small")
    set_title(ax, "How many clusters?")
    return ax


def _short(value: float) -> str:
    if not 100 <= abs(value) < 1e8:
        return f"{value:.3g}"
    return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:.0f}"  # a year has no comma
