"""The rows of SOM_PAK (.dat, .cod) and ESOM (.lrn, .wts) files."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from .cells import Cells, Row, columns_of
from .decoding import lines_of, to_utf8
from .limits import check_shape
from .options import TableOptions
from .text import read_text

_SOM_PAK_HEADER = re.compile(r"\d+(\s+(lvq|(hexa|rect)(\s+\d+\s+\d+(\s+\w+)?)?))?", re.IGNORECASE)
_QUALIFIERS = ("weight", "fixed")
_LRN_TYPES = {"9": "identifier", "0": "marked as ignored in the file", "3": "marked as a class in the file"}


@dataclass
class SomPakFile:
    """The words of the header line, and the rows."""

    header: list[str]
    cells: Cells


def parse_som_pak(data: bytes, encoding: str | None = None) -> SomPakFile | None:
    """Read a SOM_PAK file, or return None if it does not start like one."""
    header: list[str] = []
    names: list[str] = []
    rows: list[Row] = []
    for number, line in enumerate(lines_of(to_utf8(data, encoding)), 1):
        words = line.split()
        if words and words[0] in ("#n", "#att"):
            names = words[1:]
        elif not words or line.startswith("#"):
            continue
        elif header:
            rows.append(Row(number, words))
        elif _SOM_PAK_HEADER.fullmatch(line.strip()):
            header = words
        else:
            return None
    if not header or not int(header[0]):
        return None
    dimension = int(header[0])
    if len(header) == 1 and dimension > 1 and all(len(row.cells) == 1 for row in rows):
        return None  # one column of numbers
    return SomPakFile(header, _som_pak_cells(rows, dimension, names))


def _som_pak_cells(rows: list[Row], dimension: int, names: list[str]) -> Cells:
    check_shape(len(rows), dimension)
    extras = ("label", *_QUALIFIERS)

    def split() -> Iterator[Row]:
        for number, words in rows:
            if len(words) < dimension:
                raise ValueError(f"Row {number} has {len(words)} values, but the header says {dimension}.")
            values = ["" if word == "x" else word for word in words[:dimension]]
            found: dict[str, list[str]] = {extra: [] for extra in extras}
            for word in words[dimension:]:
                key, equals, value = word.partition("=")
                if equals and key in _QUALIFIERS:
                    found[key].append(value)
                else:
                    found["label"].append(word)
            yield Row(number, values + [" ".join(parts) for parts in found.values()])

    columns, row_numbers = columns_of(split(), dimension + len(extras))
    names = names if len(names) == dimension else [""] * dimension
    added = [f"{extra} (SOM_PAK)" if extra in map(str.lower, names) else extra for extra in extras]
    cells = Cells([*names, *added], columns, row_numbers, stored_numbers=set(range(len(columns))))
    cells.not_features = dict.fromkeys(added, "not part of the vector in the file")
    used = [i for i, column in enumerate(columns) if i < dimension or column.null_count < len(column)]
    cells.keep_columns(used)
    return cells


def read_dat(data: bytes, options: TableOptions) -> Cells:
    """Read SOM_PAK data. Many other programs also call their text files .dat."""
    file = parse_som_pak(data, options.encoding)
    return file.cells if file else read_text(data, options)


@dataclass
class EsomFile:
    """The comments, the cells of each % line, and the rows."""

    comments: list[str] = field(default_factory=list)
    header: list[list[str]] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)

    def cells(self, width: int, names: list[str]) -> Cells:
        """The rows as columns."""
        check_shape(len(self.rows), width)
        for number, cells in self.rows:
            if len(cells) != width:
                raise ValueError(f"Row {number} has {len(cells)} values, but the header says {width}.")
        names = names if len(names) == width else [""] * width
        return Cells(names, *columns_of(self.rows, width), stored_numbers=set(range(width)))


def parse_esom(data: bytes, encoding: str | None = None) -> EsomFile:
    """Split any ESOM file into its parts."""
    file = EsomFile()
    for number, line in enumerate(lines_of(to_utf8(data, encoding)), 1):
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
    return file


def read_lrn(data: bytes, options: TableOptions) -> Cells:
    """Read ESOM data."""
    file = parse_esom(data, options.encoding)
    if len(file.header) < 3 or not "".join(file.header[0]).isdecimal() or not file.header[2]:
        raise ValueError("An ESOM .lrn file starts with % lines for its rows, columns and column types.")
    n_rows, types = int("".join(file.header[0])), file.header[2]
    if n_rows != len(file.rows):
        raise ValueError(f"The header says {n_rows} rows, but the file has {len(file.rows)}.")
    # The stated number of columns is not used: some programs count the key, and some do not.
    cells = file.cells(len(types), file.header[3] if len(file.header) > 3 else [])
    for index, kind in enumerate(types):
        if kind != "1":
            cells.names[index] = cells.names[index] or f"column {index + 1}"
            cells.not_features[cells.names[index]] = _LRN_TYPES.get(kind, _LRN_TYPES["0"])
    cells.key = cells.names[types.index("9")] if "9" in types else None
    return cells
