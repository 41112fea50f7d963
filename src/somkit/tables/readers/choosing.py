"""Choosing among the tables of one file: sheets, variables or data sets."""

import shlex
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from ...columns.names import pair_columns
from ..cells import Cells
from ..options import TableOptions

_CLEARLY_LARGER = 4  # times the cells of another table
_COVER_ROWS = 30  # a longer table at the front of a file is not passed over unasked


class Candidate(NamedTuple):
    """One table of a file, which is read only if it is chosen."""

    name: str
    n_rows: int
    size: float  # about how many cells of data it holds
    read: Callable[[], Cells]


def named(names: Sequence[str], wanted: str, kind: str) -> int:
    """The position of the table that `--sheet` means: by its name, or else by its number from 1."""
    for position, name in enumerate(names):
        if name.strip().casefold() == wanted.strip().casefold():
            return position
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    raise ValueError(f"There is no {kind} {wanted!r}. The {kind}s are {', '.join(map(repr, names))}.")


def read_chosen(candidates: Sequence[Candidate], options: TableOptions, kind: str) -> Cells:
    """Read the table that the options name, or that has a model's columns, or that is clearly the data."""
    if options.sheet is not None:
        return candidates[named([one.name for one in candidates], options.sheet, kind)].read()
    candidates = [one._replace(read=cache(one.read)) for one in candidates]
    chosen = _clearly_the_data(_for_the_model(candidates, options) or candidates, kind)
    cells = chosen.read()
    if others := [one for one in candidates if one is not chosen]:
        cells.notes.append(f"Read the {kind} {chosen.name!r}, not {_listed(others)}; --sheet takes another.")
    return cells


def has_columns(names: Sequence[str], wanted: Sequence[str]) -> bool:
    """Whether a table with these names has each of the wanted columns."""
    with suppress(ValueError):  # an ambiguous one, which the matching proper reports
        offered = [" ".join(name.split()) for name in names]
        return len(pair_columns(wanted, offered, tell=lambda _: None)) == len(wanted)
    return True


def _for_the_model(candidates: Sequence[Candidate], options: TableOptions) -> list[Candidate]:
    """Those with the model's columns; of several, the one named as in training."""

    def fits(one: Candidate) -> bool:
        try:
            return has_columns(one.read().names, options.known.columns)
        except ValueError:
            return False

    fitting = list(filter(fits, candidates)) if options.known.columns and len(candidates) > 1 else []
    name = options.known.reading.get("sheet", "").strip().casefold()
    return [one for one in fitting or candidates if one.name.strip().casefold() == name] or fitting


def _clearly_the_data(candidates: Sequence[Candidate], kind: str) -> Candidate:
    place, largest = max(enumerate(candidates), key=lambda pair: pair[1].size)
    rivals = [
        one
        for position, one in enumerate(candidates)
        if _CLEARLY_LARGER * one.size >= largest.size
        or (position < place and one.size >= one.n_rows > _COVER_ROWS)
    ]
    if len(rivals) > 1:
        raise ValueError(
            f"Several {kind}s could be the data: {_listed(rivals)}. Choose one, as in "
            f"--sheet {shlex.quote(rivals[0].name)}."
        )
    return largest


def _listed(candidates: Sequence[Candidate]) -> str:
    shown = ", ".join(
        f"{one.name!r} ({one.n_rows:,} row{'s' * (one.n_rows != 1)})" for one in candidates[:12]
    )
    return shown + (f" and {len(candidates) - 12} more" if len(candidates) > 12 else "")
