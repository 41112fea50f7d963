"""somkit plot"""

import re
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from ... import tables
from ..inputs import TableRows, load_parts, read_any_size
from ..judging import as_labels, label_texts, remembered
from ..options import AUTOMATIC_READING, FeatureColumns, Jobs, Json, ModelPath, Output, TableReading
from ..outputs import check_outputs
from ..progress import progress_bar
from ..terminal import print_fields, print_json
from ..weights import read_reference, read_weights, remembered_weight_cells

Kind = Literal[
    "overview", "u-matrix", "expanded", "u-star", "p-matrix", "planes", "hits", "labels", "pies", "variable",
    "predictions", "clusters", "lines", "bars", "tiles", "net", "trajectory", "drift", "history",
]  # fmt: skip

_NEED_ROWS = ("u-star", "p-matrix", "labels", "pies", "variable", "trajectory", "drift")
_KINDS_WITH_OPTION = {
    "column": ("labels", "pies", "variable"),
    "features": ("planes", "net"),
    "order": ("planes",),
    "tile": ("tiles",),
    "reference": ("drift",),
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
    tile: str | None = None,
    reference: Path | None = None,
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
    features
        The features to show (several with commas), for planes and net.
    order
        For planes: similarity puts related features side by side.
    tile
        For tiles: the image that a row holds, such as 28x28 or 8x8x3; by default a square.
    reference
        For drift: the table to compare with; by default the training rows.
    dpi
        Pixels per inch.
    """
    options = {"column": column, "features": features, "order": order, "tile": tile, "reference": reference}
    _check(kind, table, options, dpi)
    check_outputs([output], inputs=[model, *tables.files_of([path for path in (table, reference) if path])])

    from ...plot import canvas

    canvas.check_format(output)
    with progress_bar(), canvas.without_pyplot():
        parts, data = load_parts(model, jobs), None
        if table is not None:
            data = read_any_size(
                parts.som_, table, reading, columns or (), partial(_cells, kind, parts, column)
            )
        if reference is not None:
            options["reference"] = read_reference(parts, reference, reading, columns or ())
        canvas.save(_draw(kind, parts, data, options), output, dpi)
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


def _draw(kind: str, model: Any, data: TableRows | None, options: dict[str, Any]) -> Any:
    from ... import plot as draw

    features = _feature_names(model.som_, options["features"])
    tile = options["tile"] and tuple(map(int, options["tile"].lower().split("x")))
    X, weights = (data.features, read_weights(data)) if data else (None, None)
    values: Any = data.aside.get("values") if data else None
    if data and values is not None and values.dtype.kind not in "fiub":
        values = as_labels(values, model, data.top)
    return {
        "overview": lambda: draw.overview(model, X),
        "u-matrix": lambda: draw.u_matrix(model),
        "expanded": lambda: draw.u_matrix(model, expanded=True),
        "u-star": lambda: draw.u_star_matrix(model, X),
        "p-matrix": lambda: draw.p_matrix(model, X),
        "planes": lambda: draw.planes(model, features, order=options["order"] or "given"),
        "hits": lambda: draw.hits(model, X),
        "labels": lambda: draw.labels(model, X, values),
        "pies": lambda: draw.pies(model, X, values),
        "variable": lambda: draw.variable(model, X, values),
        "predictions": lambda: draw.predictions(model),
        "clusters": lambda: draw.clusters(model),
        "lines": lambda: draw.lines(model),
        "bars": lambda: draw.bars(model),
        "tiles": lambda: draw.tiles(model, tile or None),
        "net": lambda: draw.net(model, X, features=features),
        "trajectory": lambda: draw.trajectory(model, X, ax=draw.u_matrix(model)),
        "drift": lambda: draw.drift(model, X, options["reference"], sample_weight=weights),
        "history": lambda: draw.history(model),
    }[kind]()


def _feature_names(som: Any, given: tuple[str, ...] | None) -> list[str] | None:
    known = {*som.features_.column_names, *som.features_.feature_names}
    return [part for name in given or () for part in ([name] if name in known else name.split(","))] or None


def _cells(kind: str, model: Any, given: str | None, table: Any) -> dict[str, Any]:
    """The column to show or the weights, if this kind needs either, from a table or a piece of it."""
    if kind == "drift":
        return remembered_weight_cells(model, table)
    if kind not in _KINDS_WITH_OPTION["column"]:
        return {}
    label = remembered(model, table, "label")
    usual = (kind == "variable" and remembered(model, table, "target")) or label
    name = table.find(given) if given else usual
    if name is None:
        raise ValueError(f"--kind {kind} shows a column of the table. Name it with --column.")
    if kind == "variable" and name != label and (values := table.values(name)).dtype.kind in "fiub":
        return {"values": values.rename(name)}
    return {"values": label_texts(model, table, name)}
