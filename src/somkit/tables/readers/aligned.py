"""Text whose columns are separated, or lined up, by blanks."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from ..cells import REMARKS, Row
from ..inference.numbers import is_number
from ..options import TableOptions
from .header import HEAD_ROWS

_QUOTED_OR_BARE = re.compile(r'"((?:[^"]|"")*)"(?!\S)|(\S+)')


def split_on_blanks(line: str) -> list[str]:
    """The cells of a line; quotes keep a cell with blanks together."""
    if '"' not in line:
        return line.split()
    return [bare or quoted.replace('""', '"') for quoted, bare in _QUOTED_OR_BARE.findall(line)]


def aligned_rows(lines: Sequence[str], options: TableOptions) -> Iterator[Row]:
    """The rows, split by position if some have empty cells or blanks inside cells."""
    table = [
        line
        for number, line in enumerate(lines, 1)
        if line.strip() and not _is_comment(line) and not _is_rule(line) and number not in options.skipped
    ]
    widths = [len(split_on_blanks(line)) for line in table[:HEAD_ROWS]]
    usual = Counter(widths).most_common(1)[0][0] if widths else 0
    # Titles come before the first line that has a number and about the usual length.
    first = next(
        (i for i, w in enumerate(widths) if abs(w - usual) < 3 and any(map(is_number, table[i].split()))), 0
    )
    table = table[max(first - 1, 0) :]
    regular = all(len(split_on_blanks(line)) == usual for line in table)
    spans = None if regular else _spans(table)
    gutters = [end for _, end in spans[:-1]] if spans else []

    def split(line: str) -> list[str]:
        if _is_rule(line):
            return [""]
        if _is_comment(line):
            words = line.split()
            if words[0] == "#" and len(words) == usual > 1 and all(map(is_number, words[1:])):
                return words  # the label #, not a comment
            first, *others = split_on_blanks(line.lstrip("#")) or [""]
            return [f"# {first}", *others]
        if spans and all(line[end : end + 1].strip() == "" for end in gutters):
            return [line[start:end].strip() for start, end in spans]
        return split_on_blanks(line) or [""]

    return (Row(number, split(line)) for number, line in enumerate(lines, 1))


def _is_comment(line: str) -> bool:
    return line.startswith(REMARKS)


def _is_rule(line: str) -> bool:
    return line.lstrip().startswith(("---", "===")) and not line.strip("-=+ \t\r\n")


def _spans(lines: Sequence[str]) -> list[tuple[int, int]] | None:
    """The ranges between the positions that are blank in every line, if those make columns."""
    used = np.zeros(max(map(len, lines)) + 2, dtype=bool)
    for line in lines:
        used[1 : len(line) + 1] |= np.frombuffer(line.encode("utf-32-le"), dtype=np.uint32) > ord(" ")
    edges = np.flatnonzero(np.diff(used)).tolist()
    spans: list[tuple[int, int]] = []
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        # The second word of a name, or of a few cells, belongs to the column before it.
        named, filled = lines[0][start:end].strip(), any(line[start:end].strip() for line in lines[1:])
        if spans and start - spans[-1][1] == 1 and not (named and filled):
            spans[-1] = (spans[-1][0], end)
        else:
            spans.append((start, end))
    cells = (line[start:end].split() for line in lines[1:HEAD_ROWS] for start, end in spans)
    merged = any(len(words) > 1 and all(map(is_number, words)) for words in cells)
    return spans if len(spans) > 1 and not merged else None
