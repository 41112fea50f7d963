"""The rows that the page lists: all of them, or a sample that keeps the file small."""

import json
import zlib

import numpy as np
import pandas as pd

from ..clustering.rows import Placed
from ..columns.chunked import chunks, part
from ..estimators.model import Model
from ..estimators.som import SOM
from ..types import Units
from .columns import Codes, Column, cell_texts
from .packing import Payload
from .similar import N_SIMILAR, is_measured_in_page

# Whichever is reached first. Together they keep a page under 10 MB and quick to open.
_MOST_ROWS = 100_000
_MOST_VALUES = 700_000
_MOST_PACKED_BYTES = 3_500_000
_PROBE_ROWS, _PROBE_VALUES = (50, 500), 20_000


def affordable(som: SOM, columns: list[Column], n_rows: int) -> int:
    """How many rows fit, judged by how well a few of them pack."""
    probe = np.arange(0, n_rows, -(-n_rows // np.clip(_PROBE_VALUES // len(columns), *_PROBE_ROWS)))
    packed = zlib.compress(json.dumps([_texts(column, probe) for column in columns]).encode())
    row_bytes = len(packed) / len(probe) + 16  # with the number, the cell and the scores
    row_bytes += 0 if is_measured_in_page(som) else 5 * N_SIMILAR
    most = int(min(_MOST_ROWS, _MOST_VALUES / len(columns), _MOST_PACKED_BYTES / row_bytes))
    return n_rows if n_rows <= most else max(1, round(most, 2 - len(str(most))))


def sample(placed: Placed, size: int) -> Units:
    """Rows at random, in the table's order. One from each cell comes first, so that no cell looks empty."""
    units, n_rows = placed.winners, placed.source.n_rows
    if size >= n_rows:
        return np.arange(n_rows)
    firsts = np.full(len(placed.hits) + 1, n_rows)
    for start, some in chunks(units):
        np.minimum.at(firsts, some, np.arange(start, start + len(some)))
    rng = np.random.default_rng(0)
    offered = pd.unique(np.append(rng.choice(n_rows, size, False), rng.permutation(firsts[firsts < n_rows])))
    repeats_a_cell = pd.Series(units[offered]).duplicated().to_numpy()
    return np.sort(offered[np.argsort(repeats_a_cell, kind="stable")[:size]])


def scores(model: Model, placed: Placed, chosen: Units) -> list[Column]:
    """For the chosen rows alone: how sure the classifier is of each, and how unusual each is."""
    rows = placed.source.take(chosen).ready_for_many_passes()
    found = {}
    if model.classifier:
        found["probability"] = model.classifier.predict_proba(rows).max(axis=1)
    if detector := model.som_.detector_:
        scores = detector.scores(rows if detector.window == 1 else placed.source)
        found["novelty"] = scores if detector.window == 1 else scores[chosen]
    return [Column(name, "score", "number", values.astype(float).round(4)) for name, values in found.items()]


def listing(
    columns: list[Column], scored: list[Column], chosen: Units, units: Codes, row_numbers: Codes | None
) -> Payload:
    """The chosen rows as text, which keeps every digit for the download. `steps` add up to their numbers."""
    texts = [_texts(column, chosen) for column in columns] + [cell_texts(column.values) for column in scored]
    return {
        "total": len(units),
        "steps": np.diff(
            chosen if row_numbers is None else row_numbers[chosen].astype(int), prepend=0
        ).tolist(),
        "cells": units[chosen].tolist(),
        "columns": [
            {"name": column.name, "role": column.role, "kind": column.kind, "texts": _joined(column, cells)}
            for column, cells in zip(columns + scored, texts, strict=True)
        ],
    }


def _joined(column: Column, texts: list[str]) -> str | list[str]:
    """Numbers pack a sixth smaller as one text."""
    return " ".join(texts) if column.kind == "number" else texts


def _texts(column: Column, rows: Units) -> list[str]:
    values = part(column.values, rows)
    if column.kind == "text":
        return cell_texts(values)
    if column.kind == "date":
        return cell_texts(pd.to_datetime(np.round(values * 86_400_000), unit="ms"))
    if column.numeric:
        return cell_texts(values + 0)  # booleans become numbers
    if column.role == "cluster":  # the page has their names, which its reader can change
        return [str(code) if code >= 0 else "" for code in values.tolist()]
    return [column.categories[code] if code >= 0 else "" for code in values.tolist()]
