"""The kinds of picture that `somkit plot` draws, and the options that belong to some of them."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

Kind = Literal[
    "overview", "u-matrix", "expanded", "u-star", "p-matrix", "planes", "hits", "labels", "pies", "variable",
    "predictions", "clusters", "lines", "bars", "tiles", "net", "trajectory", "drift", "history",
    "profile", "boxes", "dendrogram", "cluster-counts", "control-chart", "medoids",
    "fields", "frequencies", "transitions", "sammon", "sites", "tree", "scatter", "shares", "contrast",
]  # fmt: skip

_NEED_ROWS = (
    "u-star", "p-matrix", "labels", "pies", "variable", "trajectory", "drift", "boxes", "dendrogram",
    "cluster-counts", "control-chart", "frequencies", "transitions", "sites", "scatter", "shares", "contrast",
)  # fmt: skip
_KINDS_WITH_OPTION = {
    "column": ("labels", "pies", "variable", "tree"),
    "group": ("shares", "contrast"),
    "between": ("contrast",),
    "features": ("planes", "net", "boxes", "fields", "sites", "tree", "scatter"),
    **dict.fromkeys(("order", "log"), ("planes",)),
    **dict.fromkeys(("cmap", "limits"), ("planes", "fields")),
    **dict.fromkeys(("composite", "anomalies"), ("fields",)),
    "by": ("frequencies", "transitions", "sites"),
    "tile": ("tiles",),
    "reference": ("drift",),
    "time": ("trajectory", "control-chart", "frequencies", "transitions"),
    **dict.fromkeys(("rows", "smooth"), ("trajectory",)),
}


@dataclass(frozen=True, kw_only=True)
class PlotOptions:
    """What a picture shows, and how.

    Parameters
    ----------
    column
        The table's column to show, for labels, pies and variable; by default the label or the target.
        For predictions, one of several targets. For tree, what its pies show in place of stars.
    features
        The features to show (several with commas), for planes, net, boxes, tree and scatter.
        For fields, the variable. For sites, the east and the north coordinate.
    order
        For planes: similarity puts related features side by side.
    cmap
        For planes and fields: a colormap of matplotlib, such as cividis.
    limits
        For planes and fields: the ends of the colour axis, such as 0:50, or of one feature's: As=0:50.
    log
        For planes: a logarithmic colour axis, or a linear one; by default it follows the transform.
    layer
        Draw the map, and place any rows, by these layers alone (several with commas).
    tile
        For tiles: the image that a row holds, such as 28x28 or 8x8x3; by default a square.
    reference
        For drift: the table to compare with; by default the training rows.
    time
        For the kinds that follow time: the column of times; by default the first of dates, if any.
    rows
        For trajectory: the stretch to draw, such as 140:220, counting from 0.
    smooth
        For trajectory: how many rows make one point; by default it follows from the length.
    composite
        For fields: other gridded data, whose mean in each unit is shown in place of the units.
    anomalies
        For fields: subtract the mean over the units.
    by
        For frequencies: season, month or year. For sites and transitions: cluster, or place on the map.
    group
        For shares and contrast: the column that says which group a row is in; by default its file.
    between
        For contrast: the two groups, such as before,after; or one, to set against all the others.
    """

    column: Annotated[str | None, Parameter(name=("--column", "--label"))] = None
    features: tuple[str, ...] | None = None
    order: Literal["given", "similarity"] | None = None
    cmap: str | None = None
    limits: Annotated[tuple[str, ...] | None, Parameter(allow_leading_hyphen=True)] = None
    log: Annotated[bool | None, Parameter(negative="--linear")] = None
    layer: tuple[str, ...] | None = None
    tile: str | None = None
    reference: Path | None = None
    time: str | None = None
    rows: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    smooth: int | None = None
    composite: Path | None = None
    anomalies: bool | None = None
    by: Literal["season", "month", "year", "cluster", "place"] | None = None
    group: str | None = None
    between: tuple[str, ...] | None = None

    def check(self, kind: Kind, has_table: bool) -> None:
        """Refuse what cannot work, before the table is read."""
        if kind in _NEED_ROWS and not has_table:
            raise ValueError(f"--kind {kind} shows rows. Name a table after the model.")
        for name, kinds in _KINDS_WITH_OPTION.items():
            if getattr(self, name) is not None and kind not in kinds:
                raise ValueError(f"--{name} is for --kind {' or '.join(kinds)}, not {kind}.")
        if self.tile and not re.fullmatch(r"\d{1,6}(x\d{1,6}){1,2}", self.tile.lower()):
            raise ValueError(f"--tile needs height x width, such as 28x28 or 8x8x3, not {self.tile!r}.")
