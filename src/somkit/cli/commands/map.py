"""somkit map"""

import sys
from dataclasses import asdict

from ...workflow.outputs import check_not_both_printed
from ..describing import error_fields, rows_text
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
from ..progress import progress_bar
from ..terminal import joined, print_fields, print_json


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
    check_not_both_printed(output, json)

    from ...novelty.scores import UNUSUAL
    from ...workflow.mapping import map_table

    with progress_bar():
        mapped = map_table(
            model, table, output=output, columns=columns, device=device, jobs=jobs, **vars(reading)
        )
    facts, piped = {"output": str(output), **asdict(mapped)}, str(output) == "-"
    if json:
        return print_json(facts)
    fields = [
        ("Rows", rows_text(facts)),
        (
            "Unusual rows",
            f"{mapped.unusual_rows:,} (novelty above {UNUSUAL})" if mapped.unusual_rows else None,
        ),
        *error_fields(facts),
        ("Added", joined(mapped.added_columns)),
        ("Saved", None if piped else output),
    ]
    return print_fields(fields, sys.stderr if piped else None)
