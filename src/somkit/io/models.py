"""Saving and loading models, in the format that the file's extension names."""

from pathlib import Path
from typing import Any

from ..estimators.model import AnyModel, Model, map_of
from ..notes import warn
from ..types import FilePath
from .model_file import KINDS, read_model, write_model

MAPS = (".som", ".cod", ".wts")
CODEBOOK_TABLES = (".csv", ".tsv", ".parquet", ".xlsx")
EXPORTS_ONLY = (".umx", ".nc", *CODEBOOK_TABLES)
EXTENSIONS = (*MAPS, *EXPORTS_ONLY)


def save(model: AnyModel, path: FilePath, *, scaled: bool = False) -> None:
    """Write a fitted model. An existing file is replaced only once the new one is whole.

    Parameters
    ----------
    model : a fitted SOM, SOMClassifier, SOMRegressor, SOMClustering or Model
    path : its extension picks the format: SOM_PAK's .cod, ESOM's .wts or .umx (the U-matrix), the codebook
        as a .csv, .tsv, .parquet or .xlsx table, a field's patterns as .nc, and otherwise somkit's own,
        which alone holds everything. A warning names what another tool's format loses.
    scaled : whether to write the codebook as the map compares it, rather than in the user's own units
    """
    for note in export(model, path, scaled):
        warn(f"{path}: {note}")


def export(model: AnyModel, path: FilePath, scaled: bool = False) -> list[str]:
    """Like `save`, but return the notes on what the format loses."""
    extension = _extension(path)
    if extension == ".som" or extension not in EXTENSIONS:
        if scaled:
            raise ValueError("A .som file holds its own scaling; only the other formats can be scaled.")
        write_model(model, path)
        return []
    from ..metrics import patterns
    from .interop import codebook_table, esom, som_pak  # they bring in the table readers
    from .netcdf import write_netcdf

    som = map_of(model)
    if extension == ".umx":
        esom.write_umx(som, path)
    elif extension == ".nc":
        if scaled:
            raise ValueError("NetCDF holds the patterns in their own units, so it cannot be scaled.")
        write_netcdf(patterns(som), path)
    elif extension in CODEBOOK_TABLES:
        codebook_table.write_codebook(Model.of(model), path, scaled)
    else:
        notes = (som_pak.write_cod if extension == ".cod" else esom.write_wts)(som, path, scaled)
        if Model.of(model).estimator is not som:
            notes.append("The format holds the map alone, without classes or clusters.")
        return notes
    return []


def load(path: FilePath) -> Any:
    """Read a model, as the class that it was saved as.

    Parameters
    ----------
    path : a file that `save` or `somkit train` wrote, a SOM_PAK .cod file or an ESOM .wts file. A damaged,
        foreign or newer file raises ValueError.
    """
    if not is_foreign(path):
        _refuse_image(path)
        return read_model(path)
    from .interop import esom, som_pak

    return som_pak.read_cod(path) if _extension(path) == ".cod" else esom.read_wts(path)


def load_pickle(path: FilePath) -> Any:
    """Read what `pickle` or `joblib` wrote with somkit 0.3, such as a pipeline that holds a map.

    Later pickles need nothing but `pickle.load`.

    Parameters
    ----------
    path : the file. Like any pickle it can run code, so trust its source.
    """
    from ..migrations import pickles

    return pickles.load(path, KINDS)


def is_foreign(path: FilePath) -> bool:
    """Whether the name is that of another tool's map."""
    return _extension(path) in (".cod", ".wts")


def _refuse_image(path: FilePath) -> None:
    """A .somz file is easily taken for a .som one."""
    with Path(path).open("rb") as file:
        if file.read(4) == b"SOMZ":
            raise ValueError(f"{path} is a compressed image, not a model. `somkit decompress` opens it.")


def _extension(path: FilePath) -> str:
    return Path(path).suffix.lower()
