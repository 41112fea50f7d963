"""somkit convert"""

from pathlib import Path

from ... import tables
from ...workflow.map_options import Topology, Wrap
from ...workflow.outputs import check_outputs
from ..options import AUTOMATIC_READING, Flag, Json, ModelPath, Output, TableReading
from ..progress import progress_bar
from ..terminal import print_fields, print_json, print_note

_ROW_FORMATS = (".bm", ".dat", ".lrn")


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
    check_outputs([output], inputs=[model, *(tables.files_of(table) if table else ())])
    extension = output.suffix.lower()
    if (extension in _ROW_FORMATS) != (table is not None):
        raise ValueError("The .bm, .dat and .lrn formats hold rows and need --table; the others take none.")

    from ...io import models
    from ...workflow.converting import on_grid, write_rows

    if extension not in (*models.EXTENSIONS, *_ROW_FORMATS):
        known = ", ".join((*models.EXTENSIONS, *_ROW_FORMATS))
        raise ValueError(f"Cannot tell the format of {output}: end it in one of {known}.")
    loaded = models.load(model)
    if wrap or topology:
        if not models.is_foreign(model):
            raise ValueError("--wrap and --topology are for .cod and .wts maps; a .som file knows its grid.")
        loaded = on_grid(loaded, wrap, topology)
    notes = []
    if table is None:
        notes = models.export(loaded, output, scaled)
    else:
        with progress_bar():
            write_rows(loaded, table, reading, output, scaled)
    if json:
        print_json({"output": str(output), "notes": notes})
        return
    for note in notes:
        print_note(note)
    print_fields([("Saved", output)])
