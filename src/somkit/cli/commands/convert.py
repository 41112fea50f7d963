"""somkit convert"""

from pathlib import Path

from ...workflow.map_options import Topology, Wrap
from ..options import AUTOMATIC_READING, Flag, Json, ModelPath, Output, TableReading
from ..progress import progress_bar
from ..terminal import print_note, print_result


def convert(
    model: ModelPath,
    /,
    output: Output,
    *,
    table: Path | None = None,
    scaled: Flag = False,
    wrap: Wrap | None = None,
    topology: Topology | None = None,
    json: Json = False,
    reading: TableReading = AUTOMATIC_READING,
) -> None:
    """Exchange maps with SOM_PAK and the ESOM Tools, or export the codebook.

    Parameters
    ----------
    output
        A map (.som, .cod, .wts), its U-matrix (.umx), its codebook (.csv, .xlsx, .parquet; .nc for a field),
        or, with --table, the winners (.bm) or the rows in the map's columns (.dat, .lrn).
    table
        The rows for a .bm, .dat or .lrn file: a table, a folder or a quoted glob.
    scaled
        Write the values as the map compares them, so that a tool without scaling finds the same winners.
    wrap
        The wrapping of a .cod or .wts map, whose file does not say.
    topology
        The grid of a .wts map, whose file does not say.
    """
    from ...workflow import converting

    with progress_bar():
        notes = converting.convert(model, output, table, reading, scaled, wrap, topology)
    for note in () if json else notes:
        print_note(note)
    print_result(json, {"output": output, "notes": notes}, [])
