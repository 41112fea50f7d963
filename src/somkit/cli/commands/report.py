"""somkit report"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from ... import tables
from ..inputs import TableRows, load_parts, read_any_size
from ..judging import as_labels, label_texts, remembered
from ..options import (
    AUTOMATIC_READING,
    FeatureColumns,
    Jobs,
    Json,
    LargeTablePath,
    ModelPath,
    Output,
    TableReading,
    flattened,
)
from ..outputs import check_outputs
from ..progress import progress_bar
from ..terminal import Fields, joined, print_fields, print_json
from ..weights import read_weights, remembered_weight_cells

_SHOWN = "shown: "


@dataclass(frozen=True, kw_only=True)
class PageOptions:
    """What a report holds.

    Parameters
    ----------
    show
        Further columns for the page, such as a name to search by (several with commas).
    no_rows
        Leave out the rows: only counts, and averages over five rows or more.
    max_rows
        The most rows to list. By default all, or a sample if the file would be large.
    title
        The heading; the table's name by default.
    """

    show: tuple[str, ...] = ()
    no_rows: bool = False
    max_rows: int | None = None
    title: str | None = None

    def check(self, path: Path | None) -> None:
        """Refuse what cannot work, before the work starts. `path` is that of the page, if there is one."""
        given = [name for name, value in vars(self).items() if value != getattr(DEFAULT_PAGE, name)]
        if path is None and given:
            raise ValueError(f"--{given[0].replace('_', '-')} is for --report.")
        if path is not None and path.suffix.lower() not in (".html", ".htm"):
            raise ValueError(f"A report is a web page: end its name in .html, unlike {str(path)!r}.")
        if self.max_rows is not None and (self.no_rows or self.max_rows < 1):
            raise ValueError("--max-rows needs a number from 1 up, and does not go with --no-rows.")

    def cells(self, table: "tables.Table", left_out: Mapping[str, str]) -> dict[str, Any]:
        """What the page needs of a table, or a piece of one, besides the features and the answers."""
        names = {table.match(name) for name, why in left_out.items() if why in ("identifier", "row counter")}
        cells: dict[str, Any] = {"row numbers": table.cells.row_numbers}
        for name in table.find_all(self.show):
            cells[_SHOWN + name] = table.text(name) if name in names else table.values(name)
        return cells


Page = Annotated[PageOptions, flattened("The page", 0)]
DEFAULT_PAGE = PageOptions()


def report(
    model: ModelPath,
    table: LargeTablePath,
    /,
    *,
    output: Output,
    columns: FeatureColumns = None,
    jobs: Jobs = None,
    json: Json = False,
    page: Page = DEFAULT_PAGE,
    reading: TableReading = AUTOMATIC_READING,
) -> None:
    """Write an interactive page about a map and a table, as one HTML file.

    Parameters
    ----------
    output
        The page to write, such as report.html.
    """
    check_outputs([output], inputs=[model, *tables.files_of(table)])
    page.check(output)
    with progress_bar():
        parts = load_parts(model, jobs)
        data = read_any_size(parts.som_, table, reading, columns or (), partial(_other_cells, parts, page))
        label = data.aside.get("label")
        y = data.aside.get("target") if label is None else as_labels(label, parts, data.top)
        facts = write_table_report(parts, data, y, read_weights(data), output, table, page)
    if json:
        print_json(facts)
    else:
        print_fields(report_fields(facts))


def _other_cells(parts: Any, page: PageOptions, table: "tables.Table") -> dict[str, Any]:
    cells = page.cells(table, _left_out(parts)) | remembered_weight_cells(parts, table)
    if label := remembered(parts, table, "label"):
        cells["label"] = label_texts(parts, table, label)
    elif target := remembered(parts, table, "target"):
        cells["target"] = table.numbers(target)
    return cells


def _left_out(parts: Any) -> dict[str, str]:
    return parts.som_.metadata_.get("training", {}).get("left_out", {})


def write_table_report(
    model: Any, data: TableRows, y: Any, weights: Any, path: Path, source: Path, page: PageOptions
) -> dict[str, Any]:
    """Write the report on a table that was read with `page.cells`; return what `report_fields` prints."""
    from ...estimators.model import parts_of
    from ...report import write_report

    shown = {key.removeprefix(_SHOWN): cells for key, cells in data.aside.items() if key.startswith(_SHOWN)}
    name = Path(data.top.source if str(source) == "-" else source).name
    numbers = data.aside["row numbers"]
    listed = write_report(
        model,
        data.features,
        path,
        y=y,
        show=shown,
        rows=page.max_rows or not page.no_rows,
        title=page.title or f"A map of {name}",
        row_numbers=numbers,
        sample_weight=weights,
    )
    return {
        "report": str(path),
        "bytes": path.stat().st_size,
        "rows": len(numbers),
        "rows_in_report": listed,
        "not_in_report": [
            name
            for name, why in _left_out(parts_of(model)).items()
            if why not in ("label", "target", "empty") and data.top.match(name) not in (None, *shown)
        ],
    }


def report_fields(facts: dict[str, Any]) -> Fields:
    """What the file holds, for people."""
    listed, n_rows = facts["rows_in_report"], facts["rows"]
    held = f"all {n_rows:,} rows" if listed == n_rows else f"a sample of {listed:,} of the {n_rows:,} rows"
    holds = f"the values of {held} (--no-rows leaves them out)" if listed else "no rows, only averages"
    absent = facts["not_in_report"]
    return [
        ("Report", f"{facts['report']} ({facts['bytes'] / 1e6:.1f} MB)"),
        ("It holds", holds),
        ("Not in it", f"{joined(absent, 12)} (--show adds a column)" if absent else None),
    ]
