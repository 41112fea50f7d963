"""somkit plot"""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from ... import tables
from ...workflow.outputs import check_outputs
from ..options import AUTOMATIC_READING, FeatureColumns, Jobs, Json, ModelPath, Output, TableReading
from ..progress import progress_bar
from ..terminal import print_fields, print_json

Kind = Literal[
    "overview", "u-matrix", "expanded", "u-star", "p-matrix", "planes", "hits", "labels", "pies", "variable",
    "predictions", "clusters", "lines", "bars", "tiles", "net", "trajectory", "drift", "history",
    "profile", "boxes", "dendrogram", "cluster-counts", "control-chart", "medoids",
    "fields", "frequencies", "transitions", "sammon", "sites", "tree", "scatter", "shares", "contrast",
]  # fmt: skip

_NEED_ROWS: tuple[str, ...] = ("u-star", "p-matrix", "labels", "pies", "variable", "trajectory", "drift")
_NEED_ROWS += (
    "boxes",
    "dendrogram",
    "cluster-counts",
    "control-chart",
    "frequencies",
    "transitions",
    "sites",
    "scatter",
    "shares",
    "contrast",
)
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
_MOST_DPI = 1200


def plot(
    model: ModelPath,
    table: Path | None = None,
    /,
    *,
    output: Output,
    kind: Kind = "overview",
    column: Annotated[str | None, Parameter(name=("--column", "--label"))] = None,
    features: tuple[str, ...] | None = None,
    order: Literal["given", "similarity"] | None = None,
    cmap: str | None = None,
    limits: Annotated[tuple[str, ...] | None, Parameter(allow_leading_hyphen=True)] = None,
    log: Annotated[bool | None, Parameter(negative="--linear")] = None,
    layer: tuple[str, ...] | None = None,
    tile: str | None = None,
    reference: Path | None = None,
    time: str | None = None,
    rows: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    smooth: int | None = None,
    composite: Path | None = None,
    anomalies: bool | None = None,
    by: Literal["season", "month", "year", "cluster", "place"] | None = None,
    group: str | None = None,
    between: tuple[str, ...] | None = None,
    dpi: int = 150,
    columns: FeatureColumns = None,
    jobs: Jobs = None,
    json: Json = False,
    reading: TableReading = AUTOMATIC_READING,
) -> None:
    """Draw a map, alone or with a table's rows on it.

    Parameters
    ----------
    table
        The rows, for the kinds that show them: a table, a folder or a quoted glob.
    output
        The picture to write: .png, .svg or .pdf.
    kind
        What to draw.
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
    dpi
        Pixels per inch.
    """
    options: dict[str, Any]
    options = {"column": column, "features": features, "order": order, "tile": tile, "reference": reference}
    options |= {"cmap": cmap, "limits": limits, "log": log, "time": time, "rows": rows, "smooth": smooth}
    options |= {"composite": composite, "anomalies": anomalies, "by": by, "layer": layer}
    options |= {"group": group, "between": between}
    _check(kind, table, options, dpi)
    check_outputs(
        [output], [model, *tables.files_of([path for path in (table, reference, composite) if path])]
    )

    from ...plot import canvas
    from ...workflow.drawing import draw_table

    canvas.check_format(output)
    with progress_bar(), canvas.without_pyplot():
        canvas.save(draw_table(kind, model, table, options, reading, columns or (), jobs), output, dpi)
    if json:
        print_json({"output": str(output), "kind": kind})
    else:
        print_fields([("Saved", output)])


def _check(kind: str, table: Path | None, options: dict[str, Any], dpi: int) -> None:
    if table is None and kind in _NEED_ROWS:
        raise ValueError(f"--kind {kind} shows rows. Name a table after the model.")
    for name, kinds in _KINDS_WITH_OPTION.items():
        if options[name] is not None and kind not in kinds:
            raise ValueError(f"--{name} is for --kind {' or '.join(kinds)}, not {kind}.")
    if options["tile"] and not re.fullmatch(r"\d{1,6}(x\d{1,6}){1,2}", options["tile"].lower()):
        raise ValueError(f"--tile needs height x width, such as 28x28 or 8x8x3, not {options['tile']!r}.")
    if not 30 <= dpi <= _MOST_DPI:
        raise ValueError(f"--dpi must be from 30 to {_MOST_DPI}, not {dpi}.")
