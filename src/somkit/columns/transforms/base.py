"""What all transforms share."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, replace
from typing import ClassVar, Self

import numpy as np

from ...types import Floats, Rows, State

Values = Rows  # with a column for each of the transform's columns
Numbers = tuple[float, ...]  # one for each of those columns


@dataclass(frozen=True)
class Transform(ABC):
    """A change to the columns at the places `columns`."""

    KIND: ClassVar[str]
    JOINT: ClassVar[bool] = False  # whether a cell's result depends on the other cells of its row

    columns: tuple[int, ...]

    @classmethod
    def learn(cls, columns: tuple[int, ...], sample: Values) -> Self:
        """The transform that suits a sample of these columns. A ValueError says why none does."""
        return cls(columns)

    @abstractmethod
    def forward(self, values: Values) -> Values: ...

    @abstractmethod
    def inverse(self, values: Values) -> Values: ...

    @property
    def label(self) -> str:
        """Its name as a user would ask for it."""
        return self.KIND

    def only(self, places: Collection[int]) -> Self:
        """The same change to those of its columns that are at these places."""
        stays = [number for number, place in enumerate(self.columns) if place in places]
        by_column: State = {
            name: tuple(values[number] for number in stays)
            for name, values in vars(self).items()
            if isinstance(values, tuple)
        }
        return replace(self, **by_column)

    def axis(self, place: int) -> Transform:
        """The change to one column alone that stretches an axis as this stretches the column."""
        return self.only([place])

    def to_state(self) -> State:
        return {"kind": self.KIND, **asdict(self)}


def stretched(values: Values, axis: Sequence[Transform]) -> Floats:
    """One column's values, of any shape, after the transforms that `Schema.axis_of` gives."""
    column: np.ndarray = np.asarray(values, np.float64).reshape(-1, 1)
    for transform in axis:
        column = transform.forward(column)
    return column.reshape(np.shape(values))


def refuse_negative(sample: Values) -> None:
    """For a transform that takes only amounts."""
    if (sample < 0).any():
        raise ValueError(f"it has negative values, such as {np.nanmin(sample):g}. arcsinh takes any sign")


def half_the_least(sample: Values) -> Floats:
    """Half of each column's least positive value, which stands in for 0 under a logarithm."""
    least = np.where(sample > 0, sample, np.inf).min(axis=0).astype(np.float64)
    return np.where(least < np.inf, least / 2, 1.0)
