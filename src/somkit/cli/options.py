"""Arguments and options that several commands share. Use them as type annotations."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Group, Parameter

from ..tables.options import TableOptions

LargeTablePath = Annotated[
    Path,
    Parameter(
        help="A CSV, Excel, Parquet or other table; a folder or quoted glob of them; - for standard input."
    ),
]
ModelPath = Annotated[Path, Parameter(help="A trained map: .som, SOM_PAK .cod or ESOM .wts.")]
Output = Annotated[Path, Parameter(name=("--output", "-o"))]
OptionalOutput = Annotated[Path | None, Parameter(name=("--output", "-o"))]
Jobs = Annotated[int | None, Parameter(help="The number of threads; all cores by default.")]
Json = Annotated[bool, Parameter(name="--json", help="Print the result as JSON.", show_default=False)]
Flag = Annotated[bool, Parameter(show_default=False)]
FeatureColumns = Annotated[
    tuple[str, ...] | None,
    Parameter(help="The table's column for each of the model's features, in order, if their names differ."),
]
Topology = Literal["hexagonal", "rectangular"]
Wrap = Literal["none", "torus", "cylinder"]


@dataclass(frozen=True, kw_only=True)
class ColumnOptions:
    """Which columns are features. Give several names with commas, or repeat the option.

    Parameters
    ----------
    columns
        Use only these columns (several with commas).
    ignore
        Leave these columns out.
    include
        Also use these columns, although they look like identifiers, dates or free text.
    sample_weight
        The column that says how much each row counts: 2 as two rows, 0 not at all. It is never a feature.
    """

    columns: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    include: tuple[str, ...] = ()
    sample_weight: str | None = None


def parse_shape(text: str) -> tuple[int, int] | str:
    """Turn "10x12" into (10, 12)."""
    if text == "auto":
        return text
    match = re.fullmatch(r"\s*([1-9]\d{0,8})\s*[xX,\N{MULTIPLICATION SIGN}]\s*([1-9]\d{0,8})\s*", text)
    if not match:
        raise ValueError(f"--shape needs rows x columns, such as 10x12, not {text!r}.")
    return int(match[1]), int(match[2])


def flattened(title: str, position: int) -> Parameter:
    """Makes each field of a dataclass an option, under one heading of the help."""
    return Parameter(name="*", group=Group(title, sort_key=position), show_default=False)


ColumnChoice = Annotated[ColumnOptions, flattened("Columns", 1)]
TableReading = Annotated[TableOptions, flattened("Reading the table", 3)]

# The defaults for the two annotations above.
AUTOMATIC_COLUMNS = ColumnOptions()
AUTOMATIC_READING = TableOptions()
