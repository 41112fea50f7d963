"""The rows of SOM_PAK (.dat, .cod) and ESOM (.lrn, .wts) files."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..cells import NO_TEXT, Cells, Row, columns_of
from ..limits import check_shape
from ..options import TableOptions
from .decoding import lines_of, to_utf8
from .regular import split_regular_blanks
from .text import read_text

Columns = tuple[list[pa.ChunkedArray], NDArray[np.int64]]  # with the numbers of their rows

_SOM_PAK_HEADER = re.compile(r"\d+(\s+(lvq|(hexa|rect)(\s+\d+\s+\d+(\s+\w+)?)?))?", re.IGNORECASE)
_COMPONENT = re.compile(r"[+-]?[\d.]+(e[+-]?\d+)?|x|nan", re.IGNORECASE)
ROW_WEIGHTS = "weights of rows, which --sample-weight applies"  # a row without one weighs 1
# What may follow a vector, and why it is no feature.
_EXTRAS = {
    "label": "not part of the vector in the file",
    "weight": ROW_WEIGHTS,
    "fixed": "fixed winners, which are not applied",
}
_LRN_TYPES = {"9": "identifier", "0": "marked as ignored in the file", "3": "marked as a class in the file"}


@dataclass
class SomPakFile:
    """The words of the header line, and the rows."""

    header: list[str]
    cells: Cells


def is_som_pak(top: str) -> bool:
    """Whether a text starts with the length of its vectors, or SOM Toolbox's names, above such a vector."""
    lines = (words for line in top.splitlines() if (words := line.split()))
    table = (words for words in lines if words[0] == "#n" or not words[0].startswith("#"))
    first, second, third = (next(table, [""]) for _ in range(3))
    if first[0] == "#n":
        dimension, vector = len(first) - 1, second
    elif _SOM_PAK_HEADER.fullmatch(" ".join(first)):
        dimension, vector = int(first[0]), third if second[0] == "#n" else second
    else:
        return False
    n_numbers = len(list(takewhile(_COMPONENT.fullmatch, vector)))
    is_one_column = first == ["1"] and second[0] != "#n"
    return 0 < dimension <= n_numbers <= dimension + 1 and not is_one_column  # a label may be a number


def is_lrn(top: str) -> bool:
    """Whether a text starts with ESOM's lines for the numbers of rows and columns and the column types."""
    return bool(re.match(r"(?:\s*+#.*+)*+(?:\s*+% *\d+){2}\s*+%[ \t]*\d[ \t]+\d", top))


def parse_som_pak(data: bytes, options: TableOptions) -> SomPakFile | None:
    """Read a SOM_PAK file, or return None if it does not start like one."""
    data = to_utf8(data, options)
    header: list[str] = []
    names: list[str] = []
    rows: list[Row] = []
    regular = None
    for number, start, line in _placed_lines(data):
        words = line.split()
        if words and words[0] in ("#n", "#att"):
            names = words[1:]
        elif not words or line.startswith("#"):
            continue
        elif header:
            # Vectors with at most a one-word label.
            plain = not rows and 1 < int(header[0]) <= len(words) <= int(header[0]) + 1
            if plain and (regular := _regular_rows(data, number, start, len(words), b"#=")):
                break
            rows.append(Row(number, words))
        elif _SOM_PAK_HEADER.fullmatch(line.strip()):
            header = words
        elif names:  # SOM Toolbox does without the header
            header, rows = [str(len(names))], [Row(number, words)]
        else:
            return None
    if not header or not int(header[0]):
        return None
    dimension = int(header[0])
    if len(header) == 1 and dimension > 1 and not regular and all(len(row.cells) == 1 for row in rows):
        return None  # one column of numbers
    return SomPakFile(
        header, _som_pak_cells(*(regular or _som_pak_columns(rows, dimension)), dimension, names)
    )


def _placed_lines(data: bytes) -> Iterator[tuple[int, int, str]]:
    """Each line, after its number and the byte at which it starts."""
    start = 0
    for number, line in enumerate(lines_of(data), 1):
        yield number, start, line
        start += len(line.encode())


def _regular_rows(data: bytes, number: int, start: int, width: int, special: bytes) -> Columns | None:
    """The rest of a file at once, if each line has `width` words and none of the `special` bytes."""
    if any(data.find(byte, start) >= 0 for byte in special):
        return None
    columns = split_regular_blanks(data, start, width)
    return (columns, number + np.arange(len(columns[0]))) if columns else None


def _som_pak_columns(rows: list[Row], dimension: int) -> Columns:
    check_shape(len(rows), dimension)

    def split() -> Iterator[Row]:
        for number, words in rows:
            if len(words) < dimension:
                raise ValueError(f"Row {number} has {len(words)} values, but the header says {dimension}.")
            found: dict[str, list[str]] = {extra: [] for extra in _EXTRAS}
            for word in words[dimension:]:
                key, equals, value = word.partition("=")
                if equals and key in _EXTRAS and key != "label":
                    found[key].append(value)
                else:
                    found["label"].append(word)
            yield Row(number, words[:dimension] + [" ".join(parts) for parts in found.values()])

    return columns_of(split(), dimension + len(_EXTRAS))


def _som_pak_cells(
    columns: list[pa.ChunkedArray], row_numbers: NDArray[np.int64], dimension: int, names: list[str]
) -> Cells:
    columns[:dimension] = [pc.if_else(pc.equal(cells, "x"), NO_TEXT, cells) for cells in columns[:dimension]]
    extras = list(_EXTRAS)[: len(columns) - dimension]
    names = names if len(names) == dimension else [""] * dimension
    added = [f"{extra} (SOM_PAK)" if extra in map(str.lower, names) else extra for extra in extras]
    cells = Cells([*names, *added], columns, row_numbers, stored_numbers=set(range(len(columns))))
    cells.not_features = dict(zip(added, _EXTRAS.values(), strict=False))
    used = [i for i, column in enumerate(columns) if i < dimension or column.null_count < len(column)]
    cells.keep_columns(used)
    return cells


def read_dat(data: bytes, options: TableOptions) -> Cells:
    """Read SOM_PAK data. Many other programs also call their text files .dat."""
    file = parse_som_pak(data, options)
    return file.cells if file else read_text(data, options)


@dataclass
class EsomFile:
    """The comments, the cells of each % line, and the rows."""

    comments: list[str] = field(default_factory=list)
    header: list[list[str]] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    regular: Columns | None = None  # all the rows, if they are alike; `rows` then holds only the first

    @property
    def n_rows(self) -> int:
        return len(self.regular[1] if self.regular else self.rows)

    def cells(self, width: int, names: list[str]) -> Cells:
        """The rows as columns."""
        check_shape(self.n_rows, width)
        for number, cells in self.rows:
            if len(cells) != width:
                raise ValueError(f"Row {number} has {len(cells)} values, but the header says {width}.")
        names = names if len(names) == width else [""] * width
        columns, row_numbers = self.regular or columns_of(self.rows, width)
        return Cells(names, columns, row_numbers, stored_numbers=set(range(width)))


def parse_esom(data: bytes, options: TableOptions) -> EsomFile:
    """Split any ESOM file into its parts."""
    file, data = EsomFile(), to_utf8(data, options)
    for number, start, line in _placed_lines(data):
        line = line.strip()
        if line.startswith("#"):
            file.comments.append(line)
        elif line.startswith("%"):
            # Names may contain spaces where tabs separate them.
            names = len(file.header) == 3 and "\t" in line[1:].strip()
            file.header.append([cell.strip() for cell in line[1:].strip().split("\t" if names else None)])
        elif line:
            cells = line.split()
            if len(file.header) > 2 and len(cells) != len(file.header[2]):
                cells = line.split("\t")
            file.rows.append(Row(number, cells))
            if len(file.rows) == 1 and cells == line.split():
                file.regular = _regular_rows(data, number, start, len(cells), b"#%")
                if file.regular:
                    break
    return file


def read_lrn(data: bytes, options: TableOptions) -> Cells:
    """Read ESOM data."""
    file = parse_esom(data, options)
    if len(file.header) < 3 or not "".join(file.header[0]).isdecimal() or not file.header[2]:
        raise ValueError("An ESOM .lrn file starts with % lines for its rows, columns and column types.")
    n_rows, types = int("".join(file.header[0])), file.header[2]
    if n_rows != file.n_rows:
        raise ValueError(f"The header says {n_rows} rows, but the file has {file.n_rows}.")
    # The stated number of columns is not used: some programs count the key, and some do not.
    cells = file.cells(len(types), file.header[3] if len(file.header) > 3 else [])
    for index, kind in enumerate(types):
        if kind != "1":
            cells.names[index] = cells.names[index] or f"column {index + 1}"
            cells.not_features[cells.names[index]] = _LRN_TYPES.get(kind, _LRN_TYPES["0"])
    cells.key = cells.names[types.index("9")] if "9" in types else None
    return cells
