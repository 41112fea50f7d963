"""somkit map"""

import sys

from ..formats import tables
from .describing import error_fields, rows_text
from .inputs import read_for_model
from .options import AUTOMATIC_READING, Json, ModelPath, Output, TablePath, TableReading
from .outputs import check_outputs
from .progress import progress_bar
from .terminal import joined, print_fields, print_json


def map_(
    model: ModelPath,
    table: TablePath,
    /,
    *,
    output: Output,
    columns: tuple[str, ...] | None = None,
    json: Json = False,
    reading: TableReading = AUTOMATIC_READING,
) -> None:
    """Write a table's rows with their place on a map, and any prediction and cluster.

    Parameters
    ----------
    output
        The table to write: .csv, .tsv, .parquet or .xlsx; - is standard output.
    columns
        The table's column for each of the model's features, in order, if their names differ.
    """
    check_outputs([output], inputs=[model, table])
    piped = str(output) == "-"
    if piped and json:
        raise ValueError("--json and -o - both need standard output. Write the table to a file.")
    tables.check_table_output(output)

    from .. import load
    from ..estimators.parts import parts_of
    from ..formats.placements import placements

    with progress_bar():
        loaded = load(model)
        rows, features = read_for_model(parts_of(loaded).som_, table, reading, columns or ())
        added = placements(loaded, features)
        names = tables.write_rows(rows, added, output)
    distances = added["distance"].compressed()
    facts = {
        "output": str(output),
        "rows": len(rows),
        "rows_without_values": len(rows) - len(distances),
        "added_columns": names,
        "quantization_error": distances.mean() if len(distances) else None,
    }
    if json:
        print_json(facts)
    else:
        fields = [("Rows", rows_text(facts)), *error_fields(facts), ("Added", joined(names))]
        print_fields([*fields, ("Saved", None if piped else output)], sys.stderr if piped else None)
