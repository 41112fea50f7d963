"""Pictures of a map. Each takes a fitted model, draws on `ax` or on new axes, and returns the axes."""

from .animation import animate_bubble, animate_training
from .canvas import save
from .classes import clusters, labels, medoids, pies
from .components import plane, planes
from .cortex import activity, lateral_synapses
from .fields import fields
from .glyphs import bars, lines, tiles
from .groups import contrast, shares
from .maps import drift, hits, p_matrix, predictions, u_matrix, u_star_matrix, variable
from .monitoring import control_chart
from .nets import net, sammon
from .painter import borders, cells
from .pairs import scatter
from .paths import trajectory
from .segments import boxes, cluster_counts, dendrogram, profile
from .sequences import frequencies, transitions
from .sites import sites
from .summaries import history, overview
from .trees import tree

__all__ = [
    "activity",
    "animate_bubble",
    "animate_training",
    "bars",
    "borders",
    "boxes",
    "cells",
    "cluster_counts",
    "clusters",
    "contrast",
    "control_chart",
    "dendrogram",
    "drift",
    "fields",
    "frequencies",
    "history",
    "hits",
    "labels",
    "lateral_synapses",
    "lines",
    "medoids",
    "net",
    "overview",
    "p_matrix",
    "pies",
    "plane",
    "planes",
    "predictions",
    "profile",
    "sammon",
    "save",
    "scatter",
    "shares",
    "sites",
    "tiles",
    "trajectory",
    "transitions",
    "tree",
    "u_matrix",
    "u_star_matrix",
    "variable",
]
