"""FCS output: a file for each sample, with what `map` adds as further channels."""

import re
from array import array
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from pathlib import Path

import numpy as np

from ...atomic import replacing
from ...columns.names import free_names
from ...extras import needing
from ...tables.readers.cytometry import APPLIED, DATA_SET
from ...tables.readers.fcs import SPILLOVER_KEYWORDS
from ...tables.table import Table
from ...types import Singles

Added = Mapping[str, np.ndarray]

# How the values were stored. They are written linear, compensated and with the time in seconds.
_OUTDATED = re.compile(r"\$P\d+(E|G|DATATYPE)|\$(DATATYPE|TIMESTEP|COMP|CRC)")


def write_fcs(chunks: Iterable[tuple[Table, Added]], targets: Mapping[str, Path]) -> list[str]:
    """Write the rows of each file to its target, and return the names of the added channels."""
    with needing("fcs", "Writing FCS files"):
        from flowio import create_fcs
    names: list[str] = []
    for source, parts in groupby(_by_file(chunks), lambda part: part[0].source):
        events = array("f")
        for table, added in parts:
            if (panel := table.cells.panel) is None:
                raise table.error("Only the rows of FCS files can be written as FCS.")
            own = [name for name in (*panel.detectors, DATA_SET) if name in table.names]
            names = free_names(added, own)
            columns = [*(np.asarray(table.written(name)) for name in own), *added.values()]
            events.frombytes(np.stack(columns, axis=1, dtype=np.float32).tobytes())
        keywords = {
            key: value
            for key, value in table.cells.keywords.items()
            if value and not (_OUTDATED.fullmatch(key) or key in (*SPILLOVER_KEYWORDS, APPLIED))
        }
        keywords |= {"$TIMESTEP": "1"} | ({APPLIED: panel.applied} if panel.applied else {})  # type: ignore[union-attr]
        detectors = [*(panel.detectors.get(name, name) for name in own), *names]  # type: ignore[union-attr]
        matrix = np.frombuffer(events, np.float32).reshape(-1, len(detectors))
        for number, top in enumerate(np.fmax.reduce(matrix, initial=0), 1):
            stated = float(keywords.get(f"$P{number}R", 0))
            keywords[f"$P{number}R"] = f"{max(stated, np.ceil(top) + 1):.0f}"
        markers = [
            name * (name != detector) for name, detector in zip([*own, *names], detectors, strict=True)
        ]
        targets[source].parent.mkdir(parents=True, exist_ok=True)
        with replacing(targets[source]) as draft, draft.open("wb") as file:
            create_fcs(file, events, detectors, markers, keywords)
    return names


def _by_file(chunks: Iterable[tuple[Table, Added]]) -> Iterator[tuple[Table, dict[str, Singles]]]:
    """A channel holds numbers alone, with -1 for a missing one."""
    for chunk, added in chunks:
        numbers = {name: cells for name, cells in added.items() if cells.dtype.kind in "biuf"}
        for part, rows in chunk.by_file():
            yield part, {name: np.ma.filled(cells[rows].astype("f4"), -1) for name, cells in numbers.items()}
