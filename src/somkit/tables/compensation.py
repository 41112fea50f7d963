"""Taking out of each detector the light that other dyes spill into it (Bagwell and Adams 1993)."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from ..columns.names import fold, listed
from ..types import Floats, Rows
from .channels import Panel, look_transformed, plain_detector

Columns = dict[str, Rows]

_WORST_CONDITION = 1e6  # float32 has no digit left beyond
_CLEAR_SPILL, _BRIGHTEST_SHARE, _FEWEST_BRIGHT, _FEWEST_PAIRS = 0.05, 0.01, 10, 3


class Spillover(NamedTuple):
    """`matrix[i, j]` is how much of the dye of `detectors[i]` shows in `detectors[j]`."""

    detectors: list[str]
    matrix: Floats

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """From the value of $SPILLOVER: the count, the detectors, and the matrix row by row."""
        count, *words = (word.strip() for word in text.rstrip(", ").split(","))
        if not count.isdecimal() or not 0 < (n := int(count)) < len(words):  # some name the detectors alone
            return None
        try:
            matrix = np.array(words[n:], dtype=np.float64).reshape(n, n)
        except ValueError:
            raise ValueError(
                f"Its spillover matrix lacks some of its {n} x {n} numbers. Pass --compensate none, or "
                "--compensate with the file of another."
            ) from None
        return cls(words[:n], matrix / 100 if (matrix.diagonal() == 100).all() else matrix)

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, source: str) -> Self:
        """From a table with a column for each channel, whose rows may have names too."""
        frame = frame.set_index(frame.columns[0]) if frame.shape[1] == len(frame) + 1 else frame
        names, rows = list(map(str, frame.columns)), list(map(str, frame.index))
        matrix = frame.apply(pd.to_numeric, errors="coerce").to_numpy(np.float64)
        fault = f"{source} is no spillover matrix"
        if len(names) != len(matrix) or not np.isfinite(matrix).all():
            raise ValueError(f"{fault}: a row of channels, then a row of numbers for each.")
        matrix = matrix[list(map(rows.index, names))] if {*rows} == {*names} else matrix
        if not any(np.allclose(matrix.diagonal(), whole, 0.001) for whole in (1, 100)):
            raise ValueError(f"{fault}: each channel's spill into itself must be 1 or 100.")
        return cls(names, matrix)

    @property
    def text(self) -> str:
        """As the value of $SPILLOVER."""
        names = (name.replace(",", " ") for name in self.detectors)
        return ",".join([str(len(self.detectors)), *names, *map(repr, self.matrix.ravel().tolist())])

    def columns_in(self, panel: Panel) -> list[str | None]:
        """The column of each detector, which a matrix may also call by its marker or its number."""

        def key(name: str) -> str:
            return fold(plain_detector(name.partition(" :: ")[0]).replace(",", " "))  # FlowJo adds the marker

        keys = {str(number): name for number, name in enumerate(panel.detectors, 1)}
        keys |= {key(name): name for name in panel.detectors}
        keys |= {key(detector): name for name, detector in panel.detectors.items()}
        return [keys.get(key(detector)) for detector in self.detectors]


def chosen_matrix(panel: Panel, own: str | None, top: Columns, note: Callable[[str], None]) -> str | None:
    """The matrix that a file's values are to be compensated by, given its `own` and its first events."""
    asked = panel.asked or "auto"
    is_own = asked in ("auto", "always")
    if asked == "none" or not (spillover := Spillover.parse((own or "") if is_own else asked)):
        return None
    found = spillover.columns_in(panel)
    if lacking := [name for name, column in zip(spillover.detectors, found, strict=True) if not column]:
        if not is_own:
            raise ValueError(f"It lacks the channels {listed(lacking)} of the given spillover matrix.")
        note(f"It lacks the channels {listed(lacking, 4)} of its spillover matrix, so their spill stays in.")
    kept = [place for place, column in enumerate(found) if column]
    names, matrix = list(filter(None, found)), spillover.matrix[np.ix_(kept, kept)]
    detectors = [panel.detectors[name] for name in names]
    if (matrix == np.eye(len(matrix))).all() or detectors != list(map(plain_detector, detectors)):
        return None
    if not np.isfinite(matrix).all() or np.linalg.cond(matrix) > _WORST_CONDITION:
        raise ValueError("The spillover matrix has no inverse. Pass --compensate none, or another matrix.")
    if asked != "always" and look_transformed(top[name] for name in panel.measured):
        note("Its values have been transformed, so they were not compensated.")
        return None
    if asked != "always" and not panel.applied and _shows_no_spill([top[name] for name in names], matrix):
        if is_own:
            note(
                "Its values show no spill, so they were taken as compensated; --compensate always overrules."
            )
            return None
        note("Its values show less spill than the given matrix takes out. Are they compensated already?")
    return Spillover(detectors, matrix).text


def _shows_no_spill(columns: list[Rows], matrix: Floats) -> bool:
    """Light only adds up, so in raw values the cells that are bright in one dye show at least its spill."""
    values, verdicts = np.column_stack(columns), list[bool]()
    if (n_bright := int(_BRIGHTEST_SHARE * len(values))) < _FEWEST_BRIGHT:
        return False
    noise = -np.fmin(np.quantile(values, _BRIGHTEST_SHARE, axis=0), 0)
    for dye, spill in enumerate(matrix):
        seen = np.median(values[np.argpartition(values[:, dye], -n_bright)[-n_bright:]], axis=0)
        due = spill * seen[dye]
        is_clear = (spill >= _CLEAR_SPILL) & (spill < 1) & (due > noise)
        verdicts += (seen < due / 4)[is_clear].tolist()
    return len(verdicts) >= _FEWEST_PAIRS and 2 * sum(verdicts) > len(verdicts)


def recompensated(columns: Mapping[str, Rows], panel: Panel, wanted: str | None) -> Columns:
    """The columns that change where the matrix `wanted` takes the place of the one that was applied."""
    changed: Columns = {}
    for text, undo in ((panel.applied, True), (wanted, False)) if wanted != panel.applied else ():
        if spillover := Spillover.parse(text or ""):
            names = list(filter(None, spillover.columns_in(panel)))
            values = np.stack([changed.get(name, columns[name]) for name in names])
            mixing = spillover.matrix if undo else np.linalg.inv(spillover.matrix)
            changed |= zip(names, mixing.T.astype(np.result_type(values, np.float32)) @ values, strict=True)
    return changed


def as_compensated(frame: pd.DataFrame, wanted: str) -> pd.DataFrame:
    """A frame from `read_table` as the option `wanted` would have given it, unless it was given one."""
    panel = Panel.from_attrs(frame)
    if panel is None or panel.asked or wanted == "auto" or (wanted == "none" and not panel.applied):
        return frame
    changed = replace(panel, asked=wanted)
    columns = {name: frame[name].to_numpy() for name in panel.measured if name in frame}
    if len(columns) < len(panel.measured) or look_transformed(columns.values()):
        option = "'none'" if wanted == "none" else "model.schema.compensation"
        raise ValueError(
            f"These rows are not compensated as the model's were. Pass compensate={option} to read_table."
        )
    matrix = chosen_matrix(changed, panel.applied, columns, lambda _: None)
    frame = frame.assign(**recompensated(columns, panel, matrix))
    frame.attrs |= replace(changed, applied=matrix).to_attrs()
    return frame
