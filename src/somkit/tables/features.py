"""Reading the columns that are features, once it is known which those are and what they hold."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ..columns.names import TEXT
from .cells import Kind, by_name
from .inference.categories import holds_text, merge_spellings
from .inference.dates import days
from .limits import MAX_CATEGORIES
from .table import Table, frame_of
from .totals import refuse_totals


def read_as(table: Table, kinds: Mapping[str, Kind], text: Callable[[str], pd.Series]) -> pd.DataFrame:
    """These columns as features of these kinds, whatever their cells suggest. `text` reads categories."""

    def read(name: str) -> pd.Series:
        if kinds[name] == "text":
            return text(name)
        return (
            days(table.dates(name)) if kinds[name] == "dates" else _finite(table, name, table.numbers(name))
        )

    columns = by_name(read, kinds, len(table))
    refuse_totals_by_file(table, frame := frame_of(columns))
    if not table.options.arcsinh:
        return frame
    numeric = (name for name, kind in kinds.items() if kind == "numbers")
    return frame_of(columns | {name: table.transformed(name, columns[name]) for name in numeric})


@dataclass
class FeatureReader:
    """Reads the same features, as the same kinds, from each chunk of a table to train on."""

    kinds: dict[str, Kind]
    # By column, the usual spelling of each category so far. A column that is absent keeps its spellings.
    spellings: dict[str, dict[str, str]] = field(compare=False)

    @classmethod
    def like(cls, frame: pd.DataFrame, dates: Sequence[str], merge: bool) -> FeatureReader:
        """For the features in `frame`. `merge` joins the spellings of a category."""
        kinds: dict[str, Kind] = {
            name: "numbers" if dtype.kind in "iuf" else "text" for name, dtype in frame.dtypes.items()
        }
        spellings = {name: dict[str, str]() for name in kinds if merge and kinds[name] == "text"}
        for name, usual in spellings.items():
            merge_spellings(pd.Series(frame[name].unique()).astype(TEXT), usual)
        return cls(kinds | dict.fromkeys(dates, "dates"), spellings)

    def __call__(self, table: Table) -> pd.DataFrame:
        def text(name: str) -> pd.Series:
            texts = table.text(name)
            return merge_spellings(texts, self.spellings[name]) if name in self.spellings else texts

        return read_as(table, self.kinds, text)


def as_feature(table: Table, name: str, values: pd.Series) -> pd.Series:
    """A column's `Table.values`, checked, and with one spelling for each category."""
    if not holds_text(values):
        return _finite(table, name, values)
    if (count := len(values.unique().dropna())) > MAX_CATEGORIES:
        raise table.error(f"Column {name!r} has {count:,} categories; the limit is {MAX_CATEGORIES:,}.")
    return merge_spellings(values)


def _finite(table: Table, name: str, values: pd.Series) -> pd.Series:
    if values.dtype.kind == "f" and (infinite := np.isinf(values.to_numpy())).any():
        row = table.cells.row_numbers[position := int(infinite.argmax())]
        raise table.error(
            f"Row {row}, column {name!r} is infinite. Pass --missing={values.iloc[position]} to "
            f"read it as missing, or {table.options.skipped.including([row])}.",
            position,
        )
    return values


def refuse_totals_by_file(table: Table, frame: pd.DataFrame) -> None:
    """Each file of a table may end in its own totals."""
    for part, rows in table.by_file():
        if part.cells.is_first or part.cells.is_last:
            refuse_totals(part, frame.iloc[rows])
