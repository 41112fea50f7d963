"""The files of the Databionic ESOM Tools and somoclu: weights, U-matrix, winners and data."""

import re
from collections.abc import Iterable
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from ...columns.chunked import counts, derived, each, kept
from ...data.dataset import Data
from ...engine.chunks import SourceChunks
from ...estimators.som import SOM
from ...metrics import u_matrix
from ...notes import warn
from ...tables.options import TableOptions
from ...tables.readers.failures import naming
from ...tables.readers.som_data import EsomFile
from ...tables.readers.unpacking import read_bytes
from ...types import FilePath, Indices
from .foreign import (
    Column,
    codebook_of,
    exported_codebook,
    exported_rows,
    losses,
    number_lines,
    one_by_one,
    single_word,
    write_lines,
)


def read_wts(path: FilePath) -> SOM:
    """Read a map. It is a torus if the comments name a toroid grid, and flat otherwise."""
    with naming(path):
        file = EsomFile(read_bytes(path), TableOptions())
        sizes = [word for line in file.header[:2] for word in line]
        if len(sizes) != 3 or len(file.header[0]) != 2 or not all(map(str.isdecimal, sizes)):
            raise ValueError("An ESOM map starts with '%rows columns' and '%components'.")
        rows, columns, n_features = map(int, sizes)
        cells = file.cells(n_features)
        settings = dict(re.findall(r"^# *(\w+) *= *(.*)$", "\n".join(file.comments), re.MULTILINE))
        if (distance := settings.get("d", "euc")) != "euc":
            warn(f"{path} was trained with the distance {distance!r}; it is read as Euclidean.")
        return SOM.from_codebook(
            codebook_of(cells, n_features, (rows, columns)),
            (rows, columns),
            feature_names=cells.names if any(cells.names) else None,
            topology="rectangular",
            wrap="toroid" in settings.get("g", "").lower(),
        )


def write_wts(som: SOM, path: FilePath, scaled: bool = False) -> list[str]:
    """Write a map, and return a note on each thing that the file cannot hold."""
    codebook = exported_codebook(som, scaled)
    header = [_shape_line(som), f"%{codebook.shape[1]}"]
    if som.features_.names:
        header += [_line(["1"] * codebook.shape[1]), _line(map(single_word, som.features_.feature_names))]
    write_lines(path, header, number_lines(codebook, "\t"))
    return losses(som, scaled, ["rectangular"])


def write_umx(som: SOM, path: FilePath) -> None:
    """Write the U-matrix, one line for each row of the map."""
    write_lines(path, [_shape_line(som)], number_lines(u_matrix(som), "\t"))


def write_bm(som: SOM, X: Data, path: FilePath, keys: Column | None = None) -> None:
    """Write each row's key (by default its number from 1) and its winner's row and column, from 0.

    A row without a winner has no line.
    """
    units = kept(som.predict, SourceChunks(som.rows(X)), task="Placing")

    def cells(own_keys: NDArray[np.int64], some: Indices) -> NDArray[np.int64]:
        return np.column_stack([own_keys, *som.grid_.cells(some)])[some >= 0]

    header = [_shape_line(som), f"%{counts(units, som.grid_.n_units).sum()}"]
    rows = chain.from_iterable(each(cells, _keys(keys, len(units)), units, task="Writing"))
    write_lines(path, header, number_lines(rows, "\t"))


def write_lrn(som: SOM, X: Data, path: FilePath, scaled: bool = False, keys: Column | None = None) -> None:
    """Write rows with a key and the columns of the map's codebook."""
    source = som.rows(X)
    names = list(map(single_word, som.features_.feature_names))
    key = "Key" if "Key" not in names else "som_Key"
    header = [
        f"%{source.n_rows}",
        f"%{len(names) + 1}",
        _line(["9"] + ["1"] * len(names)),
        _line([key, *names]),
    ]
    lines = number_lines(exported_rows(som, source, scaled), "\t")
    pairs = zip(one_by_one(_keys(keys, source.n_rows)), lines, strict=True)
    write_lines(path, header, (f"{number}\t{line}" for number, line in pairs))


def _keys(keys: Column | None, n_rows: int) -> Column:
    if keys is None:
        return range(1, n_rows + 1)
    if len(keys) != n_rows:
        raise ValueError(f"There are {len(keys):,} keys for {n_rows:,} rows.")
    return derived(lambda some: np.asarray(some, np.int64), keys)


def _shape_line(som: SOM) -> str:
    return "%{} {}".format(*som.grid_.shape)


def _line(cells: Iterable[str]) -> str:
    return "%" + "\t".join(cells)
