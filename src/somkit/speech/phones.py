"""Timed phones: from a table to a label for each frame, and from frames back to a table."""

import os
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .. import tables
from ..columns import fold
from ..columns.names import listed
from ..types import FilePath, Floats, Indices
from .alignment import best_path
from .frames import FRAMES_PER_SECOND

Triple = tuple[float, float, object]
type TimedPhones = FilePath | pd.DataFrame | Sequence[Triple]

SILENCE = "sil"
_HEADINGS = ("start", "begin"), ("end", "stop"), ("phon", "label")
# A change of phone must gain this much log probability, which takes three frames or more.
_CHANGE_PENALTY = 8.0
_LEAST_PROBABILITY = 0.02


def frame_labels(timed: TimedPhones | None, n_frames: int) -> NDArray[np.object_]:
    """The phone at the middle of each frame, or None.

    `timed` is None, a table's path, a data frame, or (start, end, phone) triples, in seconds.
    """
    labels = np.full(n_frames, None, object)
    if timed is None:
        return labels
    name = str(timed) if isinstance(timed, str | os.PathLike) else "The phones"
    middles, duration = (np.arange(n_frames) + 0.5) / FRAMES_PER_SECOND, n_frames / FRAMES_PER_SECOND
    for start, end, phone in _triples(timed, name):
        if not 0 <= start <= end:
            raise ValueError(f"{name}: {phone!r} runs from {start:g} to {end:g}, which is no span of time.")
        if end > duration + 0.5:
            raise ValueError(
                f"{name}: {phone!r} ends at {end:g}, but the sound lasts {duration:g} s. Use seconds."
            )
        if not pd.isna(phone) and str(phone).strip():
            labels[slice(*np.searchsorted(middles, [start, end]))] = str(phone).strip()
    return labels


def _triples(timed: TimedPhones, name: str) -> Iterable[Triple]:
    if isinstance(timed, str | os.PathLike):
        table = tables.open_table(timed, tables.TableOptions())
        start, end, phone = _columns(table.names, name)
        # As written: "NA" and "#" can be phones.
        return zip(table.numbers(start), table.numbers(end), table.written(phone).to_pylist(), strict=True)
    if hasattr(timed, "columns"):
        frame: pd.DataFrame = timed
        return zip(*(frame[column] for column in _columns(list(frame.columns), name)), strict=True)
    if not all(isinstance(triple, tuple | list) and len(triple) == 3 for triple in timed):
        raise ValueError("The phones of a sound are a table, or a list of (start, end, phone).")
    return timed


def _columns(names: list[str], source: str) -> list[str]:
    found = [[name for name in names if fold(str(name)).startswith(heading)] for heading in _HEADINGS]
    if any(len(matches) != 1 for matches in found):
        raise ValueError(f"{source} must have one column each for start, end and phone, not {listed(names)}.")
    return [matches[0] for matches in found]


def likeliest_run(probabilities: Floats) -> Indices:
    """A column for each frame, without the flicker of choosing frame by frame."""
    path = np.empty(len(probabilities), np.intp)
    best_path(np.log(np.maximum(probabilities, _LEAST_PROBABILITY), order="C"), _CHANGE_PENALTY, path)
    return path


def segments(labels: NDArray[np.object_]) -> pd.DataFrame:
    """Each run of frames with one label, as its `start` and `end` in seconds and its `phone`."""
    edges = np.r_[0, np.flatnonzero(labels[1:] != labels[:-1]) + 1, len(labels)]
    times = edges / FRAMES_PER_SECOND
    return pd.DataFrame({"start": times[:-1], "end": times[1:], "phone": labels[edges[:-1]]})
