"""somkit map"""

from dataclasses import asdict
from pathlib import Path

from ...workflow.outputs import check_not_both_printed
from ..describing import error_fields, rows_text
from ..options import (
    USUAL,
    LargeTablePath,
    ModelPath,
    Output,
    Use,
)
from ..progress import progress_bar
from ..terminal import Fields, joined, print_result


def map_(
    model: ModelPath,
    table: LargeTablePath,
    /,
    *,
    output: Output,
    resemble: Path | None = None,
    impute: tuple[str, ...] | None = None,
    composite: Path | None = None,
    bands: tuple[str, ...] | None = None,
    device: str = "cpu",
    use: Use = USUAL,
) -> None:
    """Write a table's rows with their place on a map, and any prediction and cluster.

    Parameters
    ----------
    output
        The table to write: .csv, .tsv, .parquet or .xlsx; - is standard output.
        For gridded data also .nc, and for a raster also .tif. For FCS files also a folder, which gets one
        FCS file for each.
    resemble
        Add a column `weight`, under which the rows spread over the map as those of this other table do.
    impute
        Predict the columns of this layer (several with commas), which the table need not have, by placing
        the rows by the other layers.
    composite
        For .nc: other gridded data, whose mean in each unit is added.
    bands
        For .tif: what to write, such as unit,cluster,novelty; by default the prediction, cluster or unit.
    device
        Where to search for winners: cpu, cuda, cuda:1 or mps.
    """
    check_not_both_printed(output, use.json)

    from ...novelty.detector import UNUSUAL
    from ...workflow.mapping import map_table

    with progress_bar():
        mapped = map_table(
            model,
            table,
            output=output,
            resemble=resemble,
            impute=impute,
            composite=composite,
            bands=bands,
            device=device,
            **use.keywords,
        )
    facts, unusual = {"output": output, **asdict(mapped)}, mapped.unusual_rows
    fields: Fields = [
        ("Rows", rows_text(facts)),
        ("Unusual rows", f"{unusual:,} (novelty above {UNUSUAL})" if unusual else None),
        *error_fields(facts),
    ]
    if resemble:
        fields += [
            ("Unmatched", f"{mapped.unmatched:.1%} (rows of {resemble} in cells where these have none)"),
            ("Effective rows", f"{mapped.effective_rows:,.0f} (what the weighted rows are worth)"),
        ]
    print_result(use.json, facts, [*fields, ("Added", joined(mapped.added_columns))])
