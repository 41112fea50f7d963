"""A file that holds a fit between two epochs, so that a broken run can go on to the same map."""

import hashlib
import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..atomic import replacing
from ..columns import Schema
from ..engine.source import Block, Source
from ..engine.statistics import Moments
from ..migrations import checkpoints
from ..types import FilePath, Floats, Indices, State
from .parameters import Parameters, storable
from .plan import History, Snapshot

_WAY_OUT = "Delete it to start afresh, or name another file."
_ODD = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio, the usual multiplier for hashing


class Checkpoint:
    """The checkpoint of one run, whose generator and history it saves and restores in place."""

    def __init__(
        self,
        path: FilePath,
        parameters: Parameters,
        schema: Schema,
        source: Source,
        moments: Moments,
        rng: np.random.Generator,
        history: History,
    ) -> None:
        if parameters.algorithm == "online":
            raise ValueError("A checkpoint saves the epochs of batch training; online training has none.")
        self._path, self._rng, self._history = Path(path), rng, history
        self._schema, self._moments = schema, moments
        options = storable(vars(parameters)).items()
        self._options = {name: _digest(_keyed_by_text(value)) for name, value in options if name != "n_jobs"}
        self._data = _digest([schema.names, schema.categories, source.add_up_as_stored(_checksum) % 2**64])

    def restore(self) -> tuple[Snapshot, int, int] | None:
        """The last epoch that was saved, its phase, and how many epochs of that phase are done."""
        if not self._path.exists():
            return None
        state, codebook = self._read()
        if state.get("course") == checkpoints.COURSE_OF_0_3:
            extent = self._moments.low, self._moments.high
            state, codebook = checkpoints.upgraded(state, codebook, self._state(), self._schema, extent)
        if state.get("course") != checkpoints.COURSE:
            raise ValueError(f"The checkpoint {self._path} is from another release of somkit. {_WAY_OUT}")
        if others := [name for name, digest in self._options.items() if state["options"].get(name) != digest]:
            raise ValueError(
                f"The checkpoint {self._path} is from other options: {', '.join(others)}. {_WAY_OUT}"
            )
        if state["data"] != self._data:
            raise ValueError(f"The checkpoint {self._path} is from other data. {_WAY_OUT}")
        self._rng.bit_generator.state = state["generator"]
        self._history.update(state["history"])
        return Snapshot(codebook, *state["snapshot"]), state["phase"], state["n_done"]

    def save(self, snapshot: Snapshot, phase: int, n_done: int) -> None:
        state = self._state() | {"snapshot": snapshot[1:], "phase": phase, "n_done": n_done}
        with replacing(self._path) as draft, draft.open("wb") as file:
            np.savez(file, somkit_checkpoint=json.dumps(state, default=_plain), codebook=snapshot.codebook)

    def _state(self) -> State:
        return {
            "course": checkpoints.COURSE,
            "options": self._options,
            "data": self._data,
            "generator": self._rng.bit_generator.state,
            "history": self._history,
        }

    def _read(self) -> tuple[State, Floats]:
        try:
            with self._path.open("rb") as file, np.lib.npyio.NpzFile(file) as saved:
                return json.loads(saved["somkit_checkpoint"].item()), saved["codebook"]
        except zipfile.BadZipFile, KeyError, ValueError:
            raise ValueError(
                f"{self._path} is not a checkpoint, or it is damaged. Name another file."
            ) from None


def _checksum(block: Block) -> int:
    """A sum over the cells and weights of a hash of each with its place, so the blocks do not matter."""
    rows: Any = block.rows
    first, width = block.start + (block.source.first_row if block.source else 0), rows.shape[1] + 1
    starts = (first + np.arange(len(rows))) * width
    if isinstance(rows, np.ndarray):
        values, places = rows, starts[:, None] + np.arange(width - 1)
    else:
        values, columns, ends = rows.arrays
        places = np.repeat(starts, np.diff(ends)) + columns
    return _hashed(values, places) + _hashed(block.weights, starts[: len(block.weights)] + width - 1)


def _hashed(values: NDArray[np.floating], places: Indices) -> int:
    mixed = (values.astype(np.float64).view(np.uint64) ^ places.astype(np.uint64) * _ODD) * _ODD
    return int(((mixed ^ mixed >> np.uint64(32)) * _ODD).sum())


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, default=_plain).encode()).hexdigest()


def _plain(value: object) -> object:
    return value.tolist() if hasattr(value, "tolist") else repr(value)


def _keyed_by_text(value: object) -> object:
    return {str(key): item for key, item in value.items()} if isinstance(value, dict) else value
