"""What a model knows of its table's columns, and how their values become its features."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from ..types import Floats, Indices, Mask, Numbers, State
from .embedding import Embedding
from .field import Field
from .frames import Frame
from .names import match_columns
from .transforms import Transform, Values, transform_from_state

# What a cytometer's channel holds: raw values of two kinds, or those that another program has transformed.
FLUORESCENCE, MASS, TRANSFORMED = "fluorescence", "mass", "transformed"
COMPENSATION = r"(auto|always|none)$|\d+,.+,[-+.e\d]+$"  # or a matrix, as the keyword $SPILLOVER has it


class Decision(NamedTuple):
    """What `scale="auto"` found in the column at a place. `value` is the code, or the column's divisor."""

    rule: Literal["code", "skewed", "wild", "rare", "noise"]
    column: int
    value: float | None = None

    @property
    def words(self) -> str:
        """What was done, for a report."""
        return {
            "code": "{:.10g} read as missing",
            "skewed": "skewed, so compressed by arcsinh",
            "wild": "a few wild cells drawn in",
            "rare": "rare values given less weight",
            "noise": "only rounding noise, so ignored",
        }[self.rule].format(self.value)


@dataclass(frozen=True)
class Layer:
    """A set of columns that counts as a whole, such as the channels of a spectrum. See `SOM`'s `layers`.

    Parameters
    ----------
    columns : a name, a place, a pattern such as "nm*", or a list of these. By default those whose names
        begin with the layer's own; for the layer "other", all that are in no layer.
    weight : its part of the squared distance between two rows, beside the other layers' weights
    metric : its own distance, as `SOM` takes it; by default the map's
    pooled : whether its columns are in one unit of measure, and so share one scale
    """

    columns: Any = None
    weight: float = 1.0
    metric: str | Callable[[Values, Values], float] | None = None
    pooled: bool = False

    @property
    def places(self) -> list[int]:
        """Where its columns are, once it is part of a schema."""
        return list(self.columns or ())


@dataclass(frozen=True)
class Schema:
    """The columns that a map was trained on. Every way into a model applies it to the rows.

    A numeric column is one feature, and a categorical column one for each category.

    Attributes
    ----------
    n_columns : int
    names : list of str, or None where the columns had no names
    categories : the categories of each categorical column, by the column's place
    transforms : what is done to numeric columns before they are scaled, in order
    missing : marks of a missing value in any column, as written, such as "-200" or "unknown"
    codes : numbers that mark a missing value in one column, by the column's place
    decisions : why `scale="auto"` treated some columns otherwise than "standard" does
    layers : the layers by name, which hold each column once between them; or none
    gridded : the variables, grid, mask and areas of gridded data, whose cells the columns are; or None
    channels : which columns are a cytometer's channels, by place: "fluorescence", "mass" or "transformed"
    compensation : how FCS files are compensated as they are read: "auto", "always", "none", or by this matrix
    errors : the name of the column that holds a column's measurement errors, by the latter's place
    embedding : how rows become coordinates under the precomputed and dtw metrics; or None
    dates : the names of the columns that are dates, counted in days since 1970
    limits : the limit of detection of each column that had censored values, by its name
    roles : the table's "label", "target", "sample_weight" or "group" column, by that role
    left_out : why each other column of the table is no feature, by its name
    reading : how `somkit.train` or `scan_table` read the table; empty for an array or a plain frame
    """

    n_columns: int
    names: list[str] | None = None
    categories: dict[int, list[str]] = field(default_factory=dict)
    transforms: tuple[Transform, ...] = ()
    missing: tuple[str, ...] = ()
    codes: dict[int, tuple[float, ...]] = field(default_factory=dict)
    decisions: tuple[Decision, ...] = ()
    layers: dict[str, Layer] = field(default_factory=dict)
    gridded: Field | None = None
    channels: dict[int, str] = field(default_factory=dict)
    compensation: str = "auto"
    errors: dict[int, str] = field(default_factory=dict)
    embedding: Embedding | None = None
    dates: tuple[str, ...] = ()
    limits: dict[str, float] = field(default_factory=dict)
    roles: dict[str, str] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    reading: State = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.names is not None and not len(self.names) == len(set(self.names)) == self.n_columns:
            raise ValueError(f"There must be {self.n_columns} column names, all different.")
        if not all(0 <= place < self.n_columns and known for place, known in self.categories.items()):
            raise ValueError("Categories must belong to a column, and a column needs at least one.")
        changed = [
            *self.codes,
            *self.channels,
            *self.errors,
            *(place for transform in self.transforms for place in transform.columns),
        ]
        if not all(0 <= place < self.n_columns and place not in self.categories for place in changed):
            raise ValueError("Transforms and missing codes must belong to numeric columns.")
        layered = sorted(place for layer in self.layers.values() for place in layer.places)
        if self.layers and layered != list(range(self.n_columns)):
            raise ValueError("Each column must be in one layer.")
        if self.gridded and len(self.gridded.areas) != self.n_columns:
            raise ValueError("Each cell of the field must be one column.")

    def to_state(self) -> State:
        """As plain values and arrays, for a model file."""
        state = {part.name: getattr(self, part.name) for part in fields(self)}
        state["decisions"] = list(map(tuple, self.decisions))
        state["layers"] = {name: vars(layer) for name, layer in self.layers.items()}
        state["embedding"] = self.embedding and self.embedding.to_state()
        state["gridded"] = self.gridded and self.gridded.to_state()
        return state | {"transforms": [transform.to_state() for transform in self.transforms]}

    @classmethod
    def from_state(cls, state: State) -> Self:
        """From `to_state`. A ValueError says that the state is no schema's."""
        state = {**state, "transforms": tuple(map(transform_from_state, state["transforms"]))}
        state["decisions"] = tuple(Decision(*decision) for decision in state.get("decisions", ()))
        state["layers"] = {name: Layer(**layer) for name, layer in state.get("layers", {}).items()}
        state["gridded"] = state.get("gridded") and Field.from_state(state["gridded"])
        state["embedding"] = state.get("embedding") and Embedding(**state["embedding"])
        schema = cls(**state)
        texts = [*(schema.names or []), *(text for known in schema.categories.values() for text in known)]
        if not all(isinstance(text, str) for text in (*texts, *schema.missing, *schema.roles.values())):
            raise ValueError("The names of its columns are not text.")
        if not re.match(COMPENSATION, schema.compensation):  # anything else would be taken for a path
            raise ValueError("Its compensation is not a matrix.")
        return schema

    @cached_property
    def owners(self) -> Indices:
        """For each feature, the place of the column that it comes from."""
        widths = np.ones(self.n_columns, np.intp)
        widths[list(self.categories)] = [len(known) for known in self.categories.values()]
        return np.repeat(np.arange(self.n_columns), widths)

    @cached_property
    def axes(self) -> Schema:
        """The schema of what the map compares: this one, or that of the coordinates of its embedding."""
        if self.embedding is None:
            return self
        return Schema(self.embedding.n_axes, [f"axis {axis + 1}" for axis in range(self.embedding.n_axes)])

    def require_columns(self, subject: str) -> None:
        """Refuse a map of dissimilarities. `subject` begins the sentence."""
        if self.embedding is not None:
            raise ValueError(
                f"{subject} goes column by column, and the {self.embedding.metric} metric does not."
            )

    @cached_property
    def column_names(self) -> list[str]:
        """`names`, or those of a field's cells, or "x0", "x1", ... where there are none."""
        if self.gridded:
            return self.gridded.cell_names
        return self.names or [f"x{place}" for place in range(self.n_columns)]

    @cached_property
    def feature_names(self) -> list[str]:
        """A name for each column of the codebook: "mass" for a number, "sex=male" for a category."""
        return [
            f"{name}={category}" if place in self.categories else name
            for place, name in enumerate(self.column_names)
            for category in self.categories.get(place, [""])
        ]

    @property
    def error_columns(self) -> list[str]:
        """The names of the table's columns that hold measurement errors."""
        return list(dict.fromkeys(self.errors.values()))

    @cached_property
    def _starts(self) -> list[int]:
        return np.searchsorted(self.owners, np.arange(self.n_columns + 1)).tolist()

    def span(self, place: int) -> slice:
        """The features of the column at `place`."""
        return slice(self._starts[place], self._starts[place + 1])

    @cached_property
    def numeric_runs(self) -> list[tuple[slice, slice]]:
        """Where each run of numeric columns lies among the features, and among the numeric columns."""
        runs = []
        for n_before, (before, after) in enumerate(pairwise([-1, *sorted(self.categories), self.n_columns])):
            features = slice(self._starts[before + 1], self._starts[after])
            runs.append((features, slice(before + 1 - n_before, after - n_before)))
        return runs

    @property
    def firsts(self) -> list[int]:
        """For each column, the place of its first feature."""
        return self._starts[:-1]

    def places_in(self, table: Frame) -> range | list[int]:
        """Where `table` has each column: by name where both have names, and else in order."""
        if self.names is not None and table.names is not None:
            return match_columns(self.names, table.names)
        if (n_given := table.data.shape[1]) != self.n_columns:
            raise ValueError(
                f"X has {n_given} features, but SOM is expecting {self.n_columns} features as input."
            )
        return range(self.n_columns)

    @cached_property
    def changes_values(self) -> bool:
        """Whether `to_features` does anything."""
        return bool(self.transforms or self._marks or self.codes or self.embedding)

    @cached_property
    def _marks(self) -> list[float]:
        return numbers_among(self.missing)

    def marks_of(self, place: int) -> list[float]:
        """The numbers that stand for a missing value in the column at `place`."""
        return [] if place in self.categories else [*self._marks, *self.codes.get(place, ())]

    def without_marks(self, rows: Numbers, at: Sequence[int] | None = None) -> Values:
        """A copy of `rows` with NaN for each mark of a missing value.

        `at` says where the rows have each column; by default they have one for each feature.
        """
        values: Values = np.array(rows, np.result_type(rows.dtype, np.float32))
        places = np.asarray(self.firsts if at is None else at)
        for place in range(self.n_columns) if self._marks else self.codes:
            column = values[:, places[place]]
            column[is_among(column, self.marks_of(place))] = np.nan
        return values

    def to_features(self, rows: np.ndarray, at: Sequence[int] | None = None) -> Values:
        """Rows in the columns' own units, as the map compares them. `at` is as in `without_marks`."""
        rows = self.transformed(self.without_marks(rows, at), at) if self.changes_values else rows
        return self.embedding.forward(rows) if self.embedding else rows

    def transformed[V: Values](self, rows: V, at: Sequence[int] | None = None) -> V:
        """`rows`, with the transforms applied in place."""
        places = np.asarray(self.firsts if at is None else at)
        for transform in self.transforms:
            some = places[list(transform.columns)]
            with np.errstate(invalid="ignore"):  # an infinity is refused later, by its row and column
                rows[:, some] = transform.forward(rows[:, some])
        return rows

    def to_own_units(self, points: Floats) -> Floats:
        """Units, or other points among the features, in the columns' own units."""
        points = self.embedding.inverse(points) if self.embedding else points
        if not self.transforms:
            return points
        points, places = np.array(points, np.float64), np.asarray(self.firsts)
        for transform in reversed(self.transforms):
            some = places[list(transform.columns)]
            points[:, some] = transform.inverse(points[:, some])
        return points

    def transforms_of(self, place: int) -> list[Transform]:
        """What is done to the column at `place`, in order."""
        return [transform for transform in self.transforms if place in transform.columns]

    def axis_of(self, place: int) -> list[Transform]:
        """Changes to the column at `place` alone, in order, that give its axis the map's proportions."""
        return [transform.axis(place) for transform in self.transforms_of(place)]


def is_among(values: Numbers, marks: Sequence[float]) -> Mask:
    """Which values are one of the marks, to the precision that they are stored in."""
    return np.isin(values, np.array(marks, np.result_type(values.dtype, np.float32)))


def numbers_among(marks: Sequence[str]) -> list[float]:
    """The marks of a missing value that are numbers, so that -200 also stands for -200.0 and -200,0."""
    texts = (mark.strip().replace(",", ".") for mark in marks)
    return [
        float(text) for text in texts if re.fullmatch(r"(?i)[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf)", text)
    ]
