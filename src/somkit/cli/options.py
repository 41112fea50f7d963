"""Arguments and options that several commands share. Use them as type annotations."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

from ..formats.tables.options import TableOptions

TablePath = Annotated[
    Path,
    Parameter(help="A CSV, Excel, Parquet or other table; - is standard input."),
]
ModelPath = Annotated[Path, Parameter(help="A trained map: .som, SOM_PAK .cod or ESOM .wts.")]
Output = Annotated[Path, Parameter(name=("--output", "-o"))]
OptionalOutput = Annotated[Path | None, Parameter(name=("--output", "-o"))]
Json = Annotated[bool, Parameter(name="--json", help="Print the result as JSON.", show_default=False)]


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
    """

    columns: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    include: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class MapOptions:
    """The parameters of a map. What is not given is left to the library's defaults.

    Parameters
    ----------
    shape
        Rows x columns of units, such as 10x12. By default it follows from the data.
    topology
        The arrangement of the units; hexagonal by default.
    wrap
        Join opposite edges: all four (torus) or left and right (cylinder).
    algorithm
        Update from all rows at once (the default) or row by row.
    metric
        The distance that picks the winner; euclidean by default.
    neighborhood
        How an update falls off around the winner; gaussian by default.
    radius
        The neighbourhood radius at the start and the end, in grid steps, such as 5,1.
    learning_rate
        The learning rate at the start and the end, such as 0.5,0.01. Online training only.
    decay
        How radius and learning rate fall; geometric by default.
    epochs
        The number of passes over all rows.
    init
        The first codebook; pca by default.
    scale
        How columns are made comparable; standard by default.
    seed
        The same seed gives the same map.
    jobs
        The number of threads; all cores by default.
    """

    shape: str | None = None
    topology: Literal["hexagonal", "rectangular"] | None = None
    wrap: Literal["none", "torus", "cylinder"] | None = None
    algorithm: Literal["batch", "online"] | None = None
    metric: Literal["euclidean", "cosine", "manhattan", "chebyshev"] | None = None
    neighborhood: Literal["gaussian", "bubble", "cone", "epanechnikov", "mexican_hat"] | None = None
    radius: str | None = None
    learning_rate: str | None = None
    decay: Literal["geometric", "linear", "inverse"] | None = None
    epochs: int | None = None
    init: Literal["pca", "sample", "uniform"] | None = None
    scale: Literal["standard", "range", "none"] | None = None
    seed: Annotated[int, Parameter(show_default=True)] = 0
    jobs: int | None = None

    def parameters(self) -> dict[str, Any]:
        """The keywords for `SOM`, for the options that were given."""
        given = {name: value for name, value in vars(self).items() if value is not None}
        if self.learning_rate is not None and self.algorithm != "online":
            raise ValueError("--learning-rate is for --algorithm online; batch training has none.")
        if self.shape is not None:
            given["shape"] = parse_shape(self.shape)
        if self.wrap is not None:
            given["wrap"] = WRAPS[self.wrap]
        if self.scale == "none":
            given["scale"] = None
        for name in {"radius", "learning_rate"} & given.keys():
            given[name] = _start_and_end(given[name], name.replace("_", "-"))
        renamed = {"epochs": "n_epochs", "seed": "random_state", "jobs": "n_jobs"}
        return {renamed.get(name, name): value for name, value in given.items()}


WRAPS: dict[str, bool | str] = {"none": False, "torus": True, "cylinder": "columns"}


def parse_shape(text: str) -> tuple[int, int] | str:
    """Turn "10x12" into (10, 12)."""
    if text == "auto":
        return text
    match = re.fullmatch(r"\s*([1-9]\d{0,8})\s*[xX,\N{MULTIPLICATION SIGN}]\s*([1-9]\d{0,8})\s*", text)
    if not match:
        raise ValueError(f"--shape needs rows x columns, such as 10x12, not {text!r}.")
    return int(match[1]), int(match[2])


def _start_and_end(text: str, option: str) -> tuple[float, float]:
    try:
        start, end = map(float, text.split(","))
    except ValueError:
        raise ValueError(f"--{option} needs a start and an end with a comma between, not {text!r}.") from None
    return start, end


def _flattened(title: str, position: int) -> Parameter:
    return Parameter(name="*", group=Group(title, sort_key=position), show_default=False)


ColumnChoice = Annotated[ColumnOptions, _flattened("Columns", 1)]
MapSettings = Annotated[MapOptions, _flattened("The map", 2)]
TableReading = Annotated[TableOptions, _flattened("Reading the table", 3)]

# The defaults for the three annotations above.
AUTOMATIC_COLUMNS = ColumnOptions()
DEFAULT_MAP = MapOptions()
AUTOMATIC_READING = TableOptions()
