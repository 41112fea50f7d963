"""What the files of other SOM tools have in common: plain lines of numbers, and what those cannot hold."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ... import progress
from ...atomic import replacing
from ...columns.chunked import ChunkedColumn, chunks
from ...engine.source import Source
from ...estimators.som import SOM
from ...tables.cells import Cells
from ...tables.inference.numbers import plain_numbers
from ...types import FilePath, Floats, Numbers

Column = Sequence[object] | np.ndarray | ChunkedColumn  # a value for each row

_CELLS_AT_ONCE = 1 << 20


def codebook_of(cells: Cells, n_features: int, shape: tuple[int, int]) -> Floats:
    """The first columns of a file's rows as the weights of a map."""
    if (found := len(cells.row_numbers)) != shape[0] * shape[1]:
        raise ValueError(f"The header says {shape[0]} x {shape[1]} units, but the file has {found}.")
    columns = [plain_numbers(column) for column in cells.columns[:n_features]]
    for position, values in enumerate(columns, 1):
        if values is None or not np.isfinite(values).all():
            raise ValueError(f"Component {position} of some unit is missing or not a number.")
    return np.array(columns, dtype=np.float64).T


def exported_codebook(som: SOM, scaled: bool) -> Floats:
    """The units among the transformed features, or in the space where the map measures distances."""
    som.features_.require_columns("This format")
    return _scaled(som, som.space_.normalize_units(som.search_.codebook)) if scaled else som.search_.codebook


def _scaled(som: SOM, values: Floats) -> Floats:
    """Centred too, so that the float32 of other tools can tell large values, such as times, apart."""
    centre = 0 if som.space_.metric == "cosine" else som.search_.codebook.mean(axis=0)
    return (values - centre) * som.space_.scale


def exported_rows(som: SOM, source: Source, scaled: bool) -> Iterator[Floats]:
    """Each row with the same columns as `exported_codebook`, and NaN where a cell is missing."""
    step = max(_CELLS_AT_ONCE // source.n_features, 1)
    for start in range(0, source.n_rows, step):
        stop = min(start + step, source.n_rows)
        rows = source.block(start, stop).rows.astype(np.float64)
        yield from _scaled(som, som.space_.normalize(rows)) if scaled else rows
        progress.report("Writing", stop, source.n_rows)


def one_by_one(column: Column) -> Iterator[object]:
    """The values of a column of any length."""
    for _, some in chunks(column):
        yield from some


def losses(som: SOM, scaled: bool, topologies: Iterable[str]) -> list[str]:
    """What a format without scaling, wrapping or a choice of metric loses, and what to do about it."""
    notes, scale, metric = [], som.space_.scale, som.space_.metric
    same_winners = (
        "For the same winners, export with `somkit convert --scaled`: the map, and then the rows with "
        "`--table TABLE` to a .dat or .lrn file."
    )
    if not scaled and (metric == "cosine" or (scale != scale[0]).any()):
        lost = "cosine metric" if metric == "cosine" else "scaling of the columns"
        notes.append(f"The format cannot hold the {lost}, so the file picks other winners. {same_winners}")
    elif not scaled and _float32_blurs(som.search_.codebook):
        notes.append(f"The other tool's float32 cannot tell the units' large values apart. {same_winners}")
    elif scaled or som.features_.categories or som.features_.transforms:
        notes.append(
            "The units are in transformed columns (scaled, one for each category, or by log). For the same "
            f"winners, convert the rows: `somkit convert MODEL a.dat --table TABLE{' --scaled' * scaled}`."
        )
    if metric not in ("euclidean", "cosine"):
        notes.append(
            f"The format cannot hold the {metric} metric. For the same winners, set it in the other tool."
        )
    if som.grid_.wrap:
        notes.append(
            "The format cannot hold wrapping. The winners stay the same, but the edges no longer touch."
        )
    if som.grid_.topology not in topologies:
        notes.append(
            "The format has only rectangular grids. The winners stay the same; the neighbours do not."
        )
    return notes


def _float32_blurs(codebook: Floats) -> bool:
    """Whether rounding moves a unit by more than a thousandth of the map's spread."""
    return bool(np.abs(codebook).max() * 2.0**-24 > 1e-3 * np.linalg.norm(codebook.std(axis=0)) > 0)


def number_lines(values: Iterable[Numbers], separator: str) -> Iterator[str]:
    """One line for each row, with every digit that reading it back needs."""
    for row in values:
        yield separator.join(map(repr, row.tolist())).replace("nan", "NaN")


def write_lines(path: FilePath, *parts: Iterable[str]) -> None:
    """Write the lines of each part in turn."""
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        for lines in parts:
            file.writelines(f"{line}\n" for line in lines)


def single_word(name: str) -> str:
    """A name with underscores for its blanks."""
    return "_".join(name.split())
