"""somkit map"""

import sys
from collections.abc import Iterator, Sequence
from contextvars import copy_context
from pathlib import Path
from typing import Any

from ... import tables
from ...io import writers
from ...progress import reporting
from ..describing import error_fields, rows_text
from ..inputs import features_for_model, load_parts
from ..options import (
    AUTOMATIC_READING,
    FeatureColumns,
    Jobs,
    Json,
    LargeTablePath,
    ModelPath,
    Output,
    TableReading,
)
from ..outputs import check_not_both_printed, check_outputs
from ..progress import progress_bar
from ..scale import refuse_long_workbook, streams
from ..terminal import joined, print_fields, print_json, print_note


def map_(
    model: ModelPath,
    table: LargeTablePath,
    /,
    *,
    output: Output,
    columns: FeatureColumns = None,
    device: str = "cpu",
    jobs: Jobs = None,
    json: Json = False,
    reading: TableReading = AUTOMATIC_READING,
) -> None:
    """Write a table's rows with their place on a map, and any prediction and cluster.

    Parameters
    ----------
    output
        The table to write: .csv, .tsv, .parquet or .xlsx; - is standard output.
    device
        Where to search for winners: cpu, cuda, cuda:1 or mps.
    """
    check_outputs([output], inputs=[model, *tables.files_of(table)])
    check_not_both_printed(output, json)
    is_workbook = writers.check_table_output(output) == ".xlsx"

    from ...estimators.inputs import check_device

    check_device(device)
    with progress_bar():
        parts = load_parts(model, jobs)
        parts.som_.set_params(device=device)
        reading = reading.with_remembered(parts.som_.metadata_)
        if is_workbook:
            refuse_long_workbook(table, reading)
        placer = _Placer(parts, columns or ())
        if streams(table, _obstacle_to_streaming(parts.clustering_, is_workbook)):
            names = _write_in_pieces(placer, tables.read_chunks(table, reading), output)
        else:
            names = writers.write_rows(*placer.place(tables.open_table(table, reading)), output)
    facts = {
        "output": str(output),
        "rows": placer.n_rows,
        "rows_without_values": placer.n_rows - placer.n_placed,
        "unusual_rows": placer.n_unusual,
        "added_columns": names,
        "quantization_error": placer.distance / placer.n_placed if placer.n_placed else None,
    }
    _print_result(facts, json, piped=str(output) == "-")


def _obstacle_to_streaming(clustering: Any, is_workbook: bool) -> str | None:
    if clustering is not None and (clustering.min_size or clustering.max_size):
        return "Size limits need"
    return "A workbook needs" if is_workbook else None


def _print_result(facts: dict[str, Any], json: bool, piped: bool) -> None:
    from ...novelty.scores import UNFAMILIAR_SHARE, UNUSUAL

    n_unusual, n_placed = facts["unusual_rows"], facts["rows"] - facts["rows_without_values"]
    if n_unusual > UNFAMILIAR_SHARE * n_placed:
        print_note(
            f"{n_unusual:,} of {n_placed:,} rows are unlike the training rows, so trust their results "
            "little. Check that the columns have the same units of measure as in training."
        )
    if json:
        return print_json(facts)
    fields = [
        ("Rows", rows_text(facts)),
        ("Unusual rows", f"{n_unusual:,} (novelty above {UNUSUAL})" if n_unusual else None),
        *error_fields(facts),
        ("Added", joined(facts["added_columns"])),
        ("Saved", None if piped else facts["output"]),
    ]
    return print_fields(fields, sys.stderr if piped else None)


class _Placer:
    """Places a table on a map, whole or piece by piece, and keeps the totals."""

    def __init__(self, parts: Any, columns: Sequence[str]) -> None:
        self._parts, self._columns = parts, columns
        self._notes: list[str] = []
        self.n_rows, self.n_placed, self.n_unusual, self.distance = 0, 0, 0, 0.0

    def place(self, table: "tables.Table") -> tuple["tables.Table", dict[str, Any]]:
        from ...novelty.scores import UNUSUAL
        from ...workflow.placements import placements

        features = features_for_model(self._parts.som_, table, self._columns)
        for note in table.new_notes(self._notes):
            print_note(note)
        added = placements(self._parts, features)
        distances = added["distance"].compressed()
        self.n_rows += len(table)
        self.n_placed += len(distances)
        self.distance += distances.sum()
        if "novelty" in added:
            self.n_unusual += int((added["novelty"].compressed() > UNUSUAL).sum())
        return table, added


def _write_in_pieces(placer: _Placer, pieces: Iterator["tables.Table"], output: Path) -> list[str]:
    """The progress shown is that through the file, not that of each step on each piece."""
    watched = copy_context()
    pieces_watched = iter(lambda: watched.run(next, pieces, None), None)
    with reporting(None):
        return writers.write_chunks(map(placer.place, pieces_watched), output)
