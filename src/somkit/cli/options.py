"""Arguments and options that several commands share. Use them as type annotations."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Group, Parameter

from ..tables.options import TableOptions
from ..workflow.map_options import MapOptions
from ..workflow.options import ColumnOptions, PageOptions, PurposeOptions, RunOptions

LargeTablePath = Annotated[
    Path,
    Parameter(
        help="A CSV, Excel, Parquet or other table; a folder or quoted glob of them; - for standard input."
    ),
]
ModelPath = Annotated[Path, Parameter(help="A trained map: .som, SOM_PAK .cod or ESOM .wts.")]
Output = Annotated[Path, Parameter(name=("--output", "-o"))]
OptionalOutput = Annotated[Path | None, Parameter(name=("--output", "-o"))]
Json = Annotated[bool, Parameter(name="--json", help="Print the result as JSON.", show_default=False)]
Flag = Annotated[bool, Parameter(show_default=False)]


def flattened(title: str, position: int) -> Parameter:
    """Makes each field of a dataclass an option, under one heading of the help."""
    return Parameter(name="*", group=Group(title, sort_key=position), show_default=False)


Purpose = Annotated[PurposeOptions, flattened("Prediction and clusters", 0)]
Page = Annotated[PageOptions, flattened("The page", 0)]
ColumnChoice = Annotated[ColumnOptions, flattened("Columns", 1)]
MapSettings = Annotated[MapOptions, flattened("The map", 2)]
TableReading = Annotated[TableOptions, flattened("Reading the table", 3)]
LongRun = Annotated[RunOptions, flattened("Long runs", 4)]

# The defaults for the annotations above.
NO_PURPOSE = PurposeOptions()
DEFAULT_PAGE = PageOptions()
AUTOMATIC_COLUMNS = ColumnOptions()
DEFAULT_MAP = MapOptions()
AUTOMATIC_READING = TableOptions()
DEFAULT_RUN = RunOptions()


@dataclass(frozen=True, kw_only=True)
class TableUse:
    """The options of every command that applies a saved model to a table.

    Parameters
    ----------
    columns
        The table's column for each of the model's features, in order, if their names differ.
    jobs
        The number of threads; all cores by default.
    """

    columns: tuple[str, ...] = ()
    jobs: int | None = None
    json: Json = False
    reading: TableReading = AUTOMATIC_READING

    @property
    def keywords(self) -> dict[str, Any]:
        """As `somkit.map_table` and its like take them."""
        return {"columns": self.columns, "jobs": self.jobs, **vars(self.reading)}


Use = Annotated[TableUse, flattened("Using a model", 2)]
USUAL = TableUse()
