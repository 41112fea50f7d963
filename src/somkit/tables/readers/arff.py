"""Weka's ARFF, dense or sparse. SciPy's reader refuses text columns and sparse rows, and liac-arff dates."""

import re
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from ..cells import NO_TEXT, Cells, Row, columns_of
from ..limits import check_shape
from ..options import TableOptions
from .decoding import lines_of, to_utf8

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[{{}}]|[^\s,{{}}%]+")
_PLAIN = re.compile(r"[^\s'\"%{]*")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_NUMERIC = ("numeric", "real", "integer")


def is_arff(top: str) -> bool:
    """Whether the first line that is no comment names a relation."""
    return bool(re.match(r"(?i)(?:\s*+%.*+)*+\s*+@relation\s", top))


def read_arff(data: bytes, options: TableOptions) -> Cells:
    """Read the rows below `@data`. Nominal and string attributes are text even if they look like numbers."""
    lines = enumerate(lines_of(to_utf8(data, options)), 1)
    attributes = list(_attributes(lines))
    check_shape(1, len(attributes))
    # What a sparse row leaves out is zero: in a nominal attribute, its first value.
    zeros = [_unquoted(kind[1]) if kind[0] == "{" else "0" for _, kind in attributes]
    rows = (Row(n, values) for n, line in lines if (values := _cells(line.strip(), zeros, n)))
    columns, row_numbers = columns_of(rows, len(attributes))
    cells = Cells([name for name, _ in attributes], [], row_numbers, typed=True)
    for (name, kind), column in zip(attributes, columns, strict=True):
        column = pc.if_else(pc.equal(column, "?"), NO_TEXT, column)
        if kind[0].lower() in _NUMERIC:
            column = _numbers(column, name)
        cells.columns.append(column.dictionary_encode() if kind[0].lower() in ("{", "string") else column)
    return cells


def _attributes(lines: Iterator[tuple[int, str]]) -> Iterator[tuple[str, list[str]]]:
    """The name of each column and the words of its type. Takes the lines up to `@data`."""
    for number, line in lines:
        keyword, *words = _tokens(line) or [""]
        if keyword.lower() == "@data":
            return
        if keyword.lower() == "@attribute":
            if len(words) < 2 or words[1:] == ["{"]:
                raise ValueError(f"Line {number} gives an attribute no type.")
            if words[1].lower() == "relational":
                raise ValueError(f"The attribute {words[0]} holds a table in each row, which is not read.")
            yield _unquoted(words[0]), words[1:]
    raise ValueError("The ARFF file has no line @data.")


def _cells(line: str, zeros: list[str], number: int) -> list[str]:
    cells = line.removesuffix(",").split(",") if line and _PLAIN.fullmatch(line) else _tokens(line)
    if cells and cells[0] == "{":
        given, cells = cells[1:-1], zeros.copy()
        if len(given) % 2 or not all(key.isdecimal() and int(key) < len(zeros) for key in given[::2]):
            raise ValueError(f"Row {number} is not pairs of an attribute's number and a value.")
        for key, value in zip(given[::2], given[1::2], strict=True):
            cells[int(key)] = value
    if cells and len(cells) != len(zeros):
        cause = "has a weight, which is not read" if "{" in cells else f"has {len(cells)} values"
        raise ValueError(f"Row {number} {cause}; the file declares {len(zeros)} attributes.")
    return list(map(_unquoted, cells)) if "'" in line or '"' in line else cells


def _tokens(line: str) -> list[str]:
    return [token for token in _TOKEN.findall(line) if not token.startswith("%")]


def _unquoted(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _numbers(column: pa.ChunkedArray, name: str) -> pa.ChunkedArray:
    try:
        return column.cast(pa.float64())
    except pa.ArrowInvalid as error:
        raise ValueError(f"The attribute {name!r} is declared numeric. {error}.") from None
