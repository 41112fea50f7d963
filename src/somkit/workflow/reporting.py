"""From a model and a table to the interactive page."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict

from .. import tables
from ..data.dataset import Dataset
from ..estimators.model import Model
from ..metrics.diagnosis import Diagnosis
from ..tables.chunks import FILE_NAME
from ..tables.selection import COORDINATE
from .answers import as_labels, label_texts, remembered
from .options import PageOptions
from .outputs import check_outputs
from .reading import inputs_of, opened, read_for_model
from .weights import remembered_weight_cells, with_weights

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
    whole = opened(model, jobs)

    def aside(chunk: tables.Table) -> dict[str, Any]:
        cells = page_cells(page, chunk, whole.schema.left_out) | remembered_weight_cells(whole, chunk)
        if label := remembered(whole, chunk, "label"):
            cells["label"] = label_texts(whole, chunk, label)
        elif target := remembered(whole, chunk, "target"):
            cells["target"] = chunk.numbers(target)
        return cells

    data, top = read_for_model(whole, table, reading, columns, aside)
    label = data.columns.get("label")
    y = data.columns.get("target") if label is None else as_labels(label, whole, top)
    return write_page(whole, with_weights(data, top), top, y, output, page)


def page_cells(page: PageOptions, chunk: tables.Table, left_out: Mapping[str, str]) -> dict[str, Any]:
    """What the page needs of a chunk besides features and answers. It shows files and coordinates."""
    texts = {chunk.match(name) for name, why in left_out.items() if why in ("identifier", "row counter")}
    files = [name for name, why in chunk.cells.not_features.items() if why == FILE_NAME]
    places = [found for name, why in left_out.items() if why == COORDINATE and (found := chunk.match(name))]
    cells: dict[str, Any] = {"row numbers": chunk.cells.row_numbers}
    for name in [*chunk.find_all(page.show), *files, *places]:
        cells[_SHOWN + name] = chunk.text(name) if name in texts or name in files else chunk.values(name)
    return cells


def write_page(
    model: Model,
    data: Dataset,
    top: tables.Table,
    y: Any,
    path: Path,
    page: PageOptions,
    diagnosis: Diagnosis | None = None,
) -> ReportFacts:
    """Write the report on a table that was read with `page_cells`."""
    from ..report import write_report

    shown = {key.removeprefix(_SHOWN): cells for key, cells in data.columns.items() if key.startswith(_SHOWN)}
    listed = write_report(
        model,
        data,
        path,
        y=y,
        show=shown,
        rows=page.max_rows or not page.no_rows,
        title=page.title or f"A map of {Path(top.source).name}",
        row_numbers=data.columns["row numbers"],
        sample_weight=data.weights,
        diagnosis=diagnosis,
    )
    absent = [
        name
        for name, why in model.schema.left_out.items()
        if why not in ("label", "target", "empty") and top.match(name) not in (None, *shown)
    ]
    return ReportFacts(
        report=str(path),
        bytes=path.stat().st_size,
        rows=len(data),
        rows_in_report=listed,
        not_in_report=absent,
    )
