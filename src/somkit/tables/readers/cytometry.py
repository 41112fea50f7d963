"""FCS files as cytometry treats them: compensated, and with one name for a channel throughout a study."""

import mmap
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path

import numpy as np

from ...columns.names import listed
from ..cells import Cells
from ..channels import Panel, kinds_of, look_transformed, names_of
from ..compensation import chosen_matrix, recompensated
from ..options import TableOptions
from ..tidying import column_names
from . import fcs
from .binary import array_cells
from .choosing import named
from .failures import naming
from .sections import Sections, slices

SIGNATURE = rb"FCS[23]\.\d  "
APPLIED = "SOMKIT_COMPENSATED_BY"  # a keyword of the files that `map` writes
DATA_SET = "data set"
_TOP_EVENTS = 10_000  # which show whether a file has been compensated or transformed


@dataclass(frozen=True)
class Recording:
    """How the events of one file become cells. It is settled once, so all chunks are read alike."""

    data_sets: dict[int, fcs.DataSet]  # those to read, by their number
    stored: Panel
    matrix: str | None  # to compensate by
    is_numbered: bool  # whether a column tells the data sets apart
    is_transformed: bool
    notes: list[str]

    @classmethod
    def of(cls, data: fcs.Bytes, options: TableOptions) -> Recording:
        """Settle it from the file's keywords and its first events."""
        found, notes, shared = dict(enumerate(fcs.data_sets(data), 1)), list[str](), options.known.reading
        if options.sheet is None:
            chosen = {number: one for number, one in found.items() if one.layout == found[1].layout}
        else:
            number = named(list(map(str, found)), options.sheet, DATA_SET) + 1
            chosen = {number: found[number]}
        if options.sheet is None and len(found) > 1:
            read = f"all {len(chosen)}" if len(chosen) == len(found) else f"{len(chosen)} of {len(found)}"
            notes.append(f"Read {read} data sets: those with the first one's channels. --sheet 2 takes one.")
        first = max(chosen.values(), key=lambda one: min(one.n_events, _TOP_EVENTS))
        detectors, markers, *_ = zip(*first.channels, strict=True)
        names = names_of(detectors, [" ".join(text.split()) for text in markers], shared.get("detectors", {}))
        names = column_names(Cells(names, [], np.empty(0)), options)
        kinds = kinds_of(detectors, first.keywords.get("$CYT", ""))
        panel = Panel(
            dict(zip(names, detectors, strict=True)),
            dict(zip(names, kinds, strict=True)),
            first.keywords.get(APPLIED),
            options.compensate,
        )
        top = dict(zip(names, first.events(data, slice(_TOP_EVENTS)), strict=True))
        matrix = chosen_matrix(panel, panel.applied or first.spillover, top, notes.append)
        if shared.get("compensated") and not (first.spillover or matrix or options.compensate == "none"):
            notes.append("It holds no spillover matrix, as other files do, and was not compensated.")
        is_numbered = len(chosen) > 1 or shared.get("numbered", False)
        is_transformed = look_transformed(top[name] for name in panel.measured)
        return cls(chosen, panel, matrix, is_numbered, is_transformed, notes)

    def cells(self, data: fcs.Bytes, rows: slice = slice(None)) -> Cells:
        """These events, counted through all the data sets."""
        sizes, events = [one.n_events for one in self.data_sets.values()], []
        start, stop, _ = rows.indices(sum(sizes))
        for one, n_before in zip(self.data_sets.values(), accumulate(sizes, initial=0), strict=False):
            events.append(one.events(data, slice(max(start - n_before, 0), max(stop - n_before, 0))))
        arrays = map(np.concatenate, zip(*events, strict=True)) if len(events) > 1 else events[0]
        columns = dict(zip(self.stored.detectors, arrays, strict=True))
        columns |= recompensated(columns, self.stored, self.matrix)
        not_features = {name: why for name, why in self.stored.kinds.items() if why == "date or time"}
        if self.is_numbered:
            columns[DATA_SET] = np.repeat(list(self.data_sets), [len(one[0]) for one in events])
            not_features[DATA_SET] = "the number of the data set in the file"
        cells = array_cells(list(columns), list(columns.values()))
        cells.keywords, cells.notes = next(iter(self.data_sets.values())).keywords, list(self.notes)
        cells.panel, cells.not_features = replace(self.stored, applied=self.matrix), not_features
        return cells


def read_fcs(data: bytes, options: TableOptions) -> Cells:
    """Read the events as compensated linear values. A channel is named by its marker if it has one."""
    return Recording.of(data, options).cells(data)


class FcsSections(Sections):
    """All chunks are read as one `Recording`."""

    def __init__(self, file: Path, options: TableOptions) -> None:
        super().__init__(file, options)
        self._recording = recording = Recording.of(_mapped(file), options)
        self.n_records = sum(one.n_events for one in recording.data_sets.values())
        self.width, self.starts = len(recording.stored.kinds), range(self.n_records)
        if not self.n_records:
            raise ValueError("The file has no events.")

    def read(self, records: range) -> Iterator[Cells]:
        return (self._recording.cells(_mapped(self.file), rows) for rows in slices(records))


def _mapped(file: Path) -> mmap.mmap:
    """A file's bytes, of which only those that are used take memory, and only while they are referred to."""
    with file.open("rb") as opened:
        return mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ)


def for_study(files: Sequence[Path], options: TableOptions) -> TableOptions:
    """The options under which any FCS files among these have the same columns, if some name fewer markers."""
    recordings: dict[Path, Recording] = {}
    for file in files:
        if file.is_file() and file.stat().st_size and re.match(SIGNATURE, data := _mapped(file)):
            with naming(file):
                recordings[file] = Recording.of(data, options)
    if not recordings:
        return options
    transformed = [file.name for file, one in recordings.items() if one.is_transformed]
    if 0 < len(transformed) < len(recordings):
        raise ValueError(f"The values in {listed(transformed, 4)} have been transformed, unlike the others.")
    shared = dict(options.known.reading)
    known = dict(shared.get("detectors", {}))
    pairs = [pair for one in recordings.values() for pair in one.stored.detectors.items()]
    for name, detector in sorted(pairs, key=lambda pair: pair[0] == pair[1]):
        if detector not in known.values():
            known.setdefault(name, detector)
    shared |= {"detectors": known, "numbered": any(one.is_numbered for one in recordings.values())}
    shared["compensated"] = shared.get("compensated") or any(one.matrix for one in recordings.values())
    return options.knowing(options.known._replace(reading=shared))
