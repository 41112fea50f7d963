"""somkit plot"""

from pathlib import Path
from typing import Annotated

from ... import tables
from ...workflow.outputs import check_outputs
from ...workflow.plot_options import Kind, PlotOptions
from ..options import (
    USUAL,
    ModelPath,
    Output,
    Use,
    flattened,
)
from ..progress import progress_bar
from ..terminal import print_result

_NO_OPTIONS = PlotOptions()
_MOST_DPI = 1200


def plot(
    model: ModelPath,
    table: Path | None = None,
    /,
    *,
    output: Output,
    kind: Kind = "overview",
    dpi: int = 150,
    options: Annotated[PlotOptions, flattened("For some kinds", 0)] = _NO_OPTIONS,
    use: Use = USUAL,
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
    dpi
        Pixels per inch.
    """
    options.check(kind, table is not None)
    if not 30 <= dpi <= _MOST_DPI:
        raise ValueError(f"--dpi must be from 30 to {_MOST_DPI}, not {dpi}.")
    read = [path for path in (table, options.reference, options.composite) if path]
    check_outputs([output], [model, *tables.files_of(read)])

    from ...plot import canvas
    from ...workflow.drawing import draw_table

    canvas.check_format(output)
    with progress_bar(), canvas.without_pyplot():
        canvas.save(draw_table(kind, model, table, options, use.reading, use.columns, use.jobs), output, dpi)
    print_result(use.json, {"output": output, "kind": kind}, [])
