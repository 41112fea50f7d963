"""The rows of SOM_PAK (.dat, .cod) and ESOM (.lrn, .wts) files."""

import re
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...types import Indices, Mask
from ..cells import NO_TEXT, Cells, flags
from ..limits import check_shape
from ..options import TableOptions
from .decoding import to_utf8
from .regular import trimmed_lines, word_columns, words_in
from .text import read_text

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


class _Lines(NamedTuple):
    """The lines that begin with a mark, such as #; and the others that are not blank, with their numbers."""

    marked: list[str]
    rows: pa.ChunkedArray
    numbers: Indices

    @classmethod
    def of(cls, data: bytes, options: TableOptions, marks: str) -> _Lines:
        lines = trimmed_lines(to_utf8(data, options))
        is_marked = np.any([flags(pc.starts_with(lines, mark)) for mark in marks], axis=0)
        is_row = flags(pc.not_equal(lines, "")) & ~is_marked
        rows = lines if is_row.all() else lines.filter(is_row)
        return cls(lines.filter(is_marked).to_pylist(), rows, np.flatnonzero(is_row) + 1)


def _refuse_misfits(misfits: Mask, numbers: Indices, lengths: Indices, width: int) -> None:
    if misfits.any():
        row = misfits.argmax()
        raise ValueError(f"Row {numbers[row]} has {lengths[row]} values, but the header says {width}.")


def _without(cells: pa.ChunkedArray, mark: str) -> pa.ChunkedArray:
    is_mark = pc.equal(cells, mark)
    return pc.if_else(is_mark, NO_TEXT, cells) if pc.any(is_mark).as_py() else cells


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


def parse_som_pak(data: bytes, options: TableOptions) -> tuple[list[str], Cells] | None:
    """The words of a SOM_PAK file's header line, and its rows; or None if it does not start like one."""
    comments, rows, numbers = _Lines.of(data, options, "#")
    names = next((rest for mark, *rest in map(str.split, comments[::-1]) if mark in ("#n", "#att")), [])
    if len(rows) and _SOM_PAK_HEADER.fullmatch(first := rows[0].as_py()):
        header, rows, numbers = first.split(), rows[1:], numbers[1:]
    else:
        header = [str(len(names))]  # SOM Toolbox does without the line
    dimension, words = int(header[0]), words_in(rows)
    lengths = np.asarray(pc.list_value_length(words))
    is_one_column = len(header) == 1 and dimension > 1 and (lengths == 1).all()
    if not dimension or is_one_column:
        return None
    check_shape(len(rows), width := max(int(lengths.max(initial=0)), dimension))
    _refuse_misfits(lengths < dimension, numbers, lengths, dimension)
    columns = word_columns(words, width)
    vectors = [_without(cells, "x") for cells in columns[:dimension]]
    cells = Cells(names if len(names) == dimension else [""] * dimension, vectors, numbers)
    for extra, texts in _extras(columns[dimension:]).items():
        if (texts := _without(texts, "")).null_count < len(texts):
            is_taken = extra in map(str.lower, cells.names)
            cells.append(f"{extra} (SOM_PAK)" if is_taken else extra, texts, _EXTRAS[extra])
    cells.stored_numbers = set(range(len(cells.columns)))
    return header, cells


def _extras(words: list[pa.ChunkedArray]) -> dict[str, pa.ChunkedArray]:
    """The words after each vector, sorted into `_EXTRAS`: weight=2, fixed=1,3 and those of the label."""
    if not words:
        return {}
    text = pc.ascii_rtrim_whitespace(pc.binary_join_element_wise(*words, " ", null_handling="replace"))
    if not pc.any(pc.match_substring(text, "=")).as_py():
        return {"label": text}
    label = pc.ascii_ltrim_whitespace(pc.replace_substring_regex(text, r"(^| )(weight|fixed)=\S*", ""))
    found = {key: pc.extract_regex(text, rf"(?:^| ){key}=(?P<value>\S*)") for key in ("weight", "fixed")}
    return {"label": label} | {key: pc.struct_field(match, "value") for key, match in found.items()}


def read_dat(data: bytes, options: TableOptions) -> Cells:
    """Read SOM_PAK data. Many other programs also call their text files .dat."""
    file = parse_som_pak(data, options)
    return file[1] if file else read_text(data, options)


class EsomFile:
    """Any ESOM file: its `comments`, the cells of each % line as its `header`, and `n_rows` rows."""

    def __init__(self, data: bytes, options: TableOptions) -> None:
        marked, self._rows, self._numbers = _Lines.of(data, options, "#%")
        self.comments, self.n_rows = [line for line in marked if line[0] == "#"], len(self._rows)
        self.header: list[list[str]] = []
        for line in (line[1:].strip() for line in marked if line[0] == "%"):
            has_names = len(self.header) == 3 and "\t" in line  # which may contain spaces
            self.header.append([cell.strip() for cell in line.split("\t" if has_names else None)])

    def cells(self, width: int) -> Cells:
        """The rows as this many columns, with the header's names."""
        check_shape(self.n_rows, width)
        words = words_in(self._rows)
        if len(self.header) > 2 and not pc.all(fits := pc.equal(pc.list_value_length(words), width)).as_py():
            words = pc.if_else(fits, words, pc.split_pattern(self._rows, "\t"))
        lengths = np.asarray(pc.list_value_length(words))
        _refuse_misfits(lengths != width, self._numbers, lengths, width)
        names = self.header[3] if len(self.header) > 3 and len(self.header[3]) == width else [""] * width
        columns = [_without(cells, "") for cells in word_columns(words, width)]
        return Cells(names, columns, self._numbers, stored_numbers=set(range(width)))


def read_lrn(data: bytes, options: TableOptions) -> Cells:
    """Read ESOM data."""
    file = EsomFile(data, options)
    if len(file.header) < 3 or not "".join(file.header[0]).isdecimal() or not file.header[2]:
        raise ValueError("An ESOM .lrn file starts with % lines for its rows, columns and column types.")
    n_rows, types = int("".join(file.header[0])), file.header[2]
    if n_rows != file.n_rows:
        raise ValueError(f"The header says {n_rows} rows, but the file has {file.n_rows}.")
    # The stated number of columns is not used: some programs count the key, and some do not.
    cells = file.cells(len(types))
    for index, kind in enumerate(types):
        if kind != "1":
            cells.names[index] = cells.names[index] or f"column {index + 1}"
            cells.not_features[cells.names[index]] = _LRN_TYPES.get(kind, _LRN_TYPES["0"])
    cells.key = cells.names[types.index("9")] if "9" in types else None
    return cells
