"""Maps and tables for other SOM tools."""

from pathlib import Path
from typing import Any

from ..estimators.model import Model
from ..estimators.som import SOM
from ..grid import WRAPS
from ..io.interop import esom, som_pak
from ..tables import Table, TableLike, TableOptions
from .answers import remembered
from .reading import read_for_model


def on_grid(som: SOM, wrap: str | None, topology: str | None) -> SOM:
    """Another tool's map on the grid that its file does not state."""
    moved = SOM.from_codebook(
        som.codebook_,
        som.grid_.shape,
        feature_names=som.features_.names,
        topology=topology or som.topology,
        wrap=WRAPS[wrap] if wrap else som.wrap,
        neighborhood=som.neighborhood,
    )
    moved.metadata_ = som.metadata_
    return moved


def write_rows(given: object, table: TableLike, reading: TableOptions, output: Path, scaled: bool) -> None:
    """Write a table's features as .dat or .lrn, or its winners as .bm."""
    model, extension = Model.of(given), output.suffix.lower()

    def aside(chunk: Table) -> dict[str, Any]:
        if extension == ".dat":
            label = (
                remembered(model, chunk, "label") if "label" in model.schema.roles else chunk.match("label")
            )
            return {"labels": chunk.text(label)} if label else {}
        return {"keys": chunk.numbers(chunk.cells.key).astype(int)} if chunk.cells.key else {}

    data, _ = read_for_model(model, table, reading, (), aside)
    if extension == ".bm":
        esom.write_bm(model.som_, data, output, **data.columns)
    else:
        write: Any = som_pak.write_dat if extension == ".dat" else esom.write_lrn
        write(model.som_, data, output, scaled, **data.columns)
