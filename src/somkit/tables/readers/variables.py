"""Files of named variables: MATLAB's .mat, R's .rds and .rda, and NumPy's .npz."""

import io
import math
import warnings
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...extras import needing
from ..cells import Cells
from ..limits import check_shape, check_unpacked
from ..options import TableOptions
from .binary import array_cells, arrow_column, frame_cells, npy_cells
from .choosing import Candidate, read_chosen
from .failures import reading_as

Array = NDArray[np.generic]
_WIDE = 10  # columns for each row; many MATLAB toolboxes keep one case in each column
_CARRIED = "another variable of the file"


def read_mat(data: bytes, options: TableOptions) -> Cells:
    """Read a MATLAB file up to version 7."""
    import scipy.io

    with reading_as("a MATLAB file"):
        shapes = [shape for _, shape, kind in scipy.io.whosmat(io.BytesIO(data)) if kind != "sparse"]
        check_unpacked(sum(map(math.prod, shapes)), len(data))
        variables = scipy.io.loadmat(io.BytesIO(data), simplify_cells=True)
    return _read_variables({k: v for k, v in variables.items() if not k.startswith("__")}, options)


def read_npz(data: bytes, options: TableOptions) -> Cells:
    """Read what `numpy.savez` wrote."""
    with reading_as("a .npz file of numbers"):
        variables = dict(np.load(io.BytesIO(data), allow_pickle=False))
    return _read_variables(variables, options)


def read_r(data: bytes, options: TableOptions) -> Cells:
    """Read one R object (.rds) or a workspace (.rda, .RData). No R code is run."""
    with needing("formats", "An R file"):
        import rdata
    classes = {
        **rdata.conversion.DEFAULT_CLASS_MAP,
        "Date": lambda days, _: _moments(days, "D"),
        "POSIXct": lambda seconds, _: _moments(seconds, "s"),
    }
    is_workspace = data.startswith(b"RD")
    # It warns of each class that it does not know, such as a tibble's, and then takes the next one.
    with reading_as("an R data file"), warnings.catch_warnings(action="ignore"):
        parsed = rdata.parser.parse_data(data, extension=".rda" if is_workspace else ".rds")
        content = rdata.conversion.convert(parsed, classes, default_encoding="utf-8")
    return _read_variables(content if isinstance(content, dict) else {"data": content}, options)


def _moments(counts: Array, unit: str) -> Array:
    return pd.to_datetime(np.ma.filled(counts.astype(float), np.nan), unit=unit).to_numpy()


def _read_variables(variables: Mapping[str, object], options: TableOptions) -> Cells:
    """Each frame and each matrix is a table, and so are the other vectors of one length together."""
    found = dict(_arrays_in(variables))
    vectors = {name: value for name, value in found.items() if value.ndim == 1 and not value.dtype.names}
    tables = {name: value for name, value in found.items() if name not in vectors}
    candidates = [
        Candidate(name, len(table), table.size, partial(_table_cells, table, vectors))
        for name, table in tables.items()
    ]
    taken = {size for table in tables.values() for size in table.shape}
    for n_rows in dict.fromkeys(len(vector) for vector in vectors.values() if len(vector) not in taken):
        alike = {name: vector for name, vector in vectors.items() if len(vector) == n_rows}
        read = partial(array_cells, list(alike), list(alike.values()))
        candidates.append(Candidate("+".join(alike), n_rows, n_rows * len(alike), read))
    if not candidates:
        listed = ", ".join(map(repr, map(str, variables))) or "none"
        raise ValueError(f"No variable is a table, or a real matrix or vector. The file has: {listed}.")
    return read_chosen(candidates, options, "variable")


def _arrays_in(variables: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Array | pd.DataFrame]]:
    """The frames, matrices and vectors, also those inside structs and named lists."""
    for key, value in variables.items():
        name = f"{prefix}{key}"
        if hasattr(value, "toarray"):  # sparse
            check_shape(*value.shape)
            value = value.toarray()
        elif hasattr(value, "to_pandas") and value.ndim < 3:  # R's matrix or vector with names
            value = value.to_pandas()
        if isinstance(value, dict):
            yield from _arrays_in(value, f"{name}.")
        elif isinstance(value, pd.DataFrame):
            yield name, value
        elif isinstance(value, np.ndarray | pd.Series | pd.Categorical):
            array = np.ma.filled(value.astype(float), np.nan) if np.ma.isMA(value) else np.asarray(value)
            array = array.ravel() if array.ndim == 2 and array.shape[1] == 1 else array
            is_plain = array.dtype.kind != "c" if array.dtype != object else all(map(np.isscalar, array.flat))
            if array.ndim in (1, 2) and array.size > 1 and is_plain:
                yield name, array


def _table_cells(table: Array | pd.DataFrame, vectors: Mapping[str, Array]) -> Cells:
    """A matrix gets its names from the one list of texts that fits, and carries the vectors that fit."""
    if isinstance(table, pd.DataFrame):
        cells = frame_cells(table)
        if any(isinstance(name, str) and not name.isdecimal() for name in table.index[:100]):
            cells.append("row name", arrow_column(table.index.map(str)), "identifier")
        return cells
    cells = npy_cells(table.astype(str) if table.dtype.kind == "O" else table)
    if len(cells.names) > _WIDE * len(table):
        cells.notes.append(
            f"The matrix is {len(table):,} x {len(cells.names):,}. Transpose it if its columns are the cases."
        )
    texts = [v for v in vectors.values() if len(v) == len(cells.names) and isinstance(v[0], str)]
    if len(texts) == 1 and len(table) != len(cells.names):
        cells.names = [str(name).strip() for name in texts[0]]
    for name, vector in vectors.items():
        if len(vector) == len(table) and name not in cells.names:
            cells.append(name, array_cells([name], [vector]).columns[0], _CARRIED)
    return cells
