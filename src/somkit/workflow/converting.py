"""Maps and tables for other SOM tools."""

from pathlib import Path

from ..columns.chunk_file import Values
from ..estimators.model import Model
from ..estimators.som import SOM
from ..grid import WRAPS
from ..io import models
from ..io.interop import esom, som_pak
from ..tables import Table, TableLike, TableOptions
from .answers import as_labels, label_texts, remembered
from .outputs import check_outputs
from .reading import inputs_of, read_for_model

_ROW_FORMATS = (".bm", ".dat", ".lrn")


def convert(
    path: Path,
    output: Path,
    table: Path | None,
    reading: TableOptions,
    scaled: bool,
    wrap: str | None,
    topology: str | None,
) -> list[str]:
    """Write the model at `path`, or a table's rows on it, in another format. Returns what that loses."""
    check_outputs([output], inputs=[path, *inputs_of(table)])
    extension, known = output.suffix.lower(), (*models.EXTENSIONS, *_ROW_FORMATS)
    if (extension in _ROW_FORMATS) != (table is not None):
        raise ValueError("The .bm, .dat and .lrn formats hold rows and need --table; the others take none.")
    if extension not in known:
        raise ValueError(f"Cannot tell the format of {output}: end it in one of {', '.join(known)}.")
    model = models.load(path)
    if wrap or topology:
        if not models.is_foreign(path):
            raise ValueError("--wrap and --topology are for .cod and .wts maps; a .som file knows its grid.")
        model = _on_grid(Model.of(model).som_, wrap, topology)
    if table is None:
        return models.export(model, output, scaled)
    _write_rows(model, table, reading, output, scaled)
    return []


def _on_grid(som: SOM, wrap: str | None, topology: str | None) -> SOM:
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


def _write_rows(given: object, table: TableLike, reading: TableOptions, output: Path, scaled: bool) -> None:
    """Write a table's features as .dat or .lrn, or its winners as .bm."""
    model, extension = Model.of(given), output.suffix.lower()

    def aside(chunk: Table) -> dict[str, Values]:
        if extension == ".dat":
            label = (
                remembered(model, chunk, "label") if "label" in model.schema.roles else chunk.match("label")
            )
            return {"labels": label_texts(model, chunk, label)} if label else {}
        return {"keys": chunk.numbers(chunk.cells.key).astype(int)} if chunk.cells.key else {}

    data, top = read_for_model(model, table, reading, (), aside)
    if "labels" in data.columns:
        data.columns = {"labels": as_labels(data.columns["labels"], model, top)}
    if extension == ".bm":
        esom.write_bm(model.som_, data, output, data.columns.get("keys"))
    elif extension == ".lrn":
        esom.write_lrn(model.som_, data, output, scaled, data.columns.get("keys"))
    else:
        som_pak.write_dat(model.som_, data, output, scaled, data.columns.get("labels"))
