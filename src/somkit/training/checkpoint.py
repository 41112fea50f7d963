"""A file that holds a fit between two epochs, so that a broken run can go on to the same map."""

import hashlib
import json
import os
import zipfile
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ..atomic import replacing
from ..engine.source import Block
from ..estimators.som import SOM
from ..io.stored_som import parameters_of
from .fitting import FitState
from .plan import History, Snapshot

# Raise it when the same options come to mean other phases, or another number of epochs in one.
_COURSE = 2


class Checkpoint:
    """The checkpoint of one run, whose generator and history it saves and restores in place."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        som: SOM,
        outset: FitState,
        rng: np.random.Generator,
        history: History,
    ) -> None:
        if som.algorithm == "online":
            raise ValueError("A checkpoint saves the epochs of batch training; online training has none.")
        self._path, self._rng, self._history = Path(path), rng, history
        parameters = parameters_of(som)
        del parameters["n_jobs"], parameters["verbose"]
        self._options = {name: _digest(value) for name, value in parameters.items()}
        self._data = _digest([asdict(outset.features), outset.source.add_up_as_stored(_checksum)])

    def restore(self) -> tuple[Snapshot, int, int] | None:
        """The last epoch that was saved, its phase, and how many epochs of that phase are done."""
        if not self._path.exists():
            return None
        way_out = "Delete it to start afresh, or name another file."
        try:
            with self._path.open("rb") as file, np.lib.npyio.NpzFile(file) as saved:
                state, codebook = json.loads(saved["somkit_checkpoint"].item()), saved["codebook"]
        except (zipfile.BadZipFile, KeyError, ValueError):
            raise ValueError(
                f"{self._path} is not a checkpoint, or it is damaged. Name another file."
            ) from None
        if state.get("course") != _COURSE:
            raise ValueError(f"The checkpoint {self._path} is from another release of somkit. {way_out}")
        if others := [name for name, digest in self._options.items() if state["options"].get(name) != digest]:
            raise ValueError(
                f"The checkpoint {self._path} is from other options: {', '.join(others)}. {way_out}"
            )
        if state["data"] != self._data:
            raise ValueError(f"The checkpoint {self._path} is from other data. {way_out}")
        self._rng.bit_generator.state = state["generator"]
        self._history.update(state["history"])
        return Snapshot(codebook, *state["snapshot"]), state["phase"], state["n_done"]

    def save(self, snapshot: Snapshot, phase: int, n_done: int) -> None:
        state = {
            "course": _COURSE,
            "options": self._options,
            "data": self._data,
            "generator": self._rng.bit_generator.state,
            "history": self._history,
            "snapshot": snapshot[1:],
            "phase": phase,
            "n_done": n_done,
        }
        with replacing(self._path) as draft, draft.open("wb") as file:
            np.savez(file, somkit_checkpoint=json.dumps(state, default=_plain), codebook=snapshot.codebook)


def _checksum(block: Block) -> list[int]:
    """Of every cell and weight, so that no change to the rows or to their order goes unnoticed."""
    return [zlib.crc32(array.data) for array in (*getattr(block.rows, "arrays", [block.rows]), block.weights)]


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, default=_plain).encode()).hexdigest()


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else repr(value)
