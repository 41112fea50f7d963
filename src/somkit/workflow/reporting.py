"""From a model and a table to the interactive page."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from .. import tables
from ..columns.chunk_file import Values
from ..columns.chunked import Column
from ..data.dataset import Dataset
from ..estimators.model import Model
from ..metrics.diagnosis import Diagnosis
from ..tables import are_paths
from ..tables.cells import COORDINATE, FILE_NAME
from .answers import as_labels, label_texts, remembered
from .fields import check_page
from .options import PageOptions, names_of, reading_from, taken_from
from .outputs import check_outputs
from .reading import inputs_of, opened
from .weights import read_weighted

if TYPE_CHECKING:
    from ..report.explorer import Explorer
    from ..report.page import Page

_SHOWN = "shown: "


class ReportFacts(TypedDict):
    """What a page holds."""

    report: str
    bytes: int
    rows: int
    rows_in_report: int
    not_in_report: list[str]  # the table's columns that `show` would add


def report_table(
    model: object,
    table: tables.TableLike,
    output: Path,
    page: PageOptions,
    reading: tables.TableOptions,
    columns: Sequence[str] = (),
    jobs: int | None = None,
) -> ReportFacts:
    """Write the page about a model, or that in a file, and a table, as `somkit report` does."""
    check_outputs([output], inputs_of(model, table))
    page.check(output)
    check_page(page, table)
    whole = opened(model, jobs)
    return write_page(whole, *_read(whole, table, page, reading, columns), output, page)


def explore(
    model: object,
    table: tables.TableLike,
    *,
    height: int = 900,
    columns: Sequence[str] | None = None,
    jobs: int | None = None,
    **options: object,
) -> Explorer:
    """The report as a widget for a notebook, whose selection can be read in Python.

    Parameters
    ----------
    model : any fitted model, or the path of a saved one
    table : a path, a folder, a glob or a list of these, or a pandas or Polars frame
    height : of the widget, in pixels
    columns, jobs : as in `map_table`
    options : `show`, `no_rows`, `max_rows` and `title`, as in ``somkit report``, and those of `read_table`

    Examples
    --------
    >>> explorer = somkit.explore(model, wines)  # doctest: +SKIP
    >>> wines.iloc[explorer.selected_rows]  # doctest: +SKIP
    """
    from ..report.explorer import Explorer

    page, reading = taken_from(options, PageOptions), reading_from(options, "explore")
    page.check(Path("explorer.html"))
    whole = opened(model, jobs)
    data, top, y = _read(whole, table, page, reading, names_of(columns))
    if not are_paths(table):  # a frame's rows are numbered as `iloc` and `selected_rows` count them
        data = replace(data, columns={**data.columns, "row numbers": None})
    return Explorer(_composed(whole, data, top, y, page), height)


def _read(
    whole: Model,
    table: tables.TableLike,
    page: PageOptions,
    reading: tables.TableOptions,
    columns: Sequence[str],
) -> tuple[Dataset, tables.Table, Column | None]:
    """The rows with what the page shows beside them, the table's first rows, and any known answers."""

    def aside(chunk: tables.Table) -> dict[str, Values]:
        cells = page_cells(page, chunk, whole.schema.left_out)
        if label := remembered(whole, chunk, "label"):
            cells["label"] = label_texts(whole, chunk, label)
        elif target := remembered(whole, chunk, "target"):
            cells["target"] = chunk.numbers(target)
        return cells

    data, top = read_weighted(whole, table, reading, columns, aside)
    label = data.columns.get("label")
    y = data.columns.get("target") if label is None else as_labels(label, whole, top)
    return data, top, y


def page_cells(page: PageOptions, chunk: tables.Table, left_out: Mapping[str, str]) -> dict[str, Values]:
    """What the page needs of a chunk besides features and answers. It shows files and coordinates."""
    texts = {chunk.match(name) for name, why in left_out.items() if why in ("identifier", "row counter")}
    files = [name for name, why in chunk.cells.not_features.items() if why == FILE_NAME]
    places = [found for name, why in left_out.items() if why == COORDINATE and (found := chunk.match(name))]
    cells: dict[str, Values] = {"row numbers": chunk.cells.row_numbers}
    for name in [*chunk.find_all(page.show), *files, *places]:
        cells[_SHOWN + name] = chunk.text(name) if name in texts or name in files else chunk.values(name)
    return cells


def write_page(
    model: Model,
    data: Dataset,
    top: tables.Table,
    y: Column | None,
    path: Path,
    page: PageOptions,
    diagnosis: Diagnosis | None = None,
) -> ReportFacts:
    """Write the report on a table that was read with `page_cells`."""
    composed, shown = _composed(model, data, top, y, page, diagnosis), _shown(data)
    composed.write(path)
    absent = (
        []
        if model.schema.gridded
        else [
            name
            for name, why in model.schema.left_out.items()
            if why not in ("label", "target", "empty") and top.match(name) not in (None, *shown)
        ]
    )
    return ReportFacts(
        report=str(path),
        bytes=path.stat().st_size,
        rows=len(data),
        rows_in_report=len(composed.listed),
        not_in_report=absent,
    )


def _shown(data: Dataset) -> dict[str, Column]:
    return {key.removeprefix(_SHOWN): cells for key, cells in data.columns.items() if key.startswith(_SHOWN)}


def _composed(
    model: Model,
    data: Dataset,
    top: tables.Table,
    y: Column | None,
    page: PageOptions,
    diagnosis: Diagnosis | None = None,
) -> Page:
    from ..report.page import compose

    return compose(
        model,
        data,
        y=y,
        show=_shown(data),
        rows=page.max_rows or not page.no_rows,
        title=page.title or f"A map of {Path(top.source).name}",
        row_numbers=data.columns["row numbers"],
        sample_weight=data.weights,
        diagnosis=diagnosis,
    )
