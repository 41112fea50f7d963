"""How the map sees the columns, so that the page's colours, axes and distances agree with it.

The page is not told the transforms. It gets points of the curve from a column's own units to the map's, which
serves for any transform of a single column.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..clustering.rows import Placed
from ..columns.chunked import part
from ..estimators.som import SOM
from .columns import Column

Floats = NDArray[np.float64]

_STEPS = 64  # with a logarithm, the curve is then off by about a thousandth of a standard deviation


@dataclass(frozen=True)
class Axis:
    """Rising values in a column's own units, and the rising places that the map gives them."""

    values: list[float]
    places: list[float]

    @classmethod
    def through(cls, values: Floats, places: Floats) -> "Axis | None":
        """The first and the last of these points in each of some equal steps; None if they are all alike."""
        known = np.flatnonzero(np.isfinite(values + places))
        known = known[np.unique(values[known], return_index=True)[1]]
        known = known[np.unique(np.maximum.accumulate(places[known]), return_index=True)[1]]
        if len(known) < 2:
            return None
        values, places = values[known], places[known]
        steps = np.floor((places - places[0]) / np.ptp(places) * _STEPS)
        kept = (np.diff(steps, prepend=-1) > 0) | (np.diff(steps, append=np.inf) > 0)
        return cls(values[kept].tolist(), places[kept].tolist())

    @classmethod
    def compressing(cls, values: Floats) -> "Axis | None":
        """An arcsinh made from these values alone. A transform's own numbers can be those of a single row."""
        sizes = np.abs(values[np.abs(values) > 1e-6 * np.abs(np.nan_to_num(values)).max()])
        return cls.through(values, np.arcsinh(values / np.quantile(sizes, 0.25))) if len(sizes) else None


class MapSpace:
    """The features of the listed rows and of the units, as the map compares them."""

    def __init__(self, som: SOM, placed: Placed, columns: list[Column], chosen: NDArray[np.intp]) -> None:
        self._som, self._chosen, self._columns = som, chosen, columns
        self._places = [place for place, column in enumerate(columns) if column.role == "feature"]
        self._rows = np.empty((0, len(som.space_.scale)))
        if som.features_.transforms and len(chosen):
            self._rows = np.asarray(placed.source.take(chosen).block(0, len(chosen)).rows, np.float64)

    def transformed(self) -> dict[int, int]:
        """For the place of each column that is transformed on its own, that of its feature."""
        schema = self._som.features_
        return {
            place: schema.span(own).start
            for own, place in enumerate(self._places)
            if (some := schema.transforms_of(own)) and not any(transform.JOINT for transform in some)
        }

    def axes(self) -> dict[int, Axis | None]:
        """By the column's place."""
        own, mapped = self._som.codebook_, np.vstack([self._som.search_.codebook, self._rows])
        return {
            place: Axis.through(
                np.append(own[:, feature], part(self._columns[place].values, self._chosen)),
                mapped[:, feature],
            )
            for place, feature in self.transformed().items()
        }

    def distances(self) -> dict[str, Any]:
        """What script/distances.js needs. A column that is transformed with others has its `points`."""
        schema, space, columns = self._som.features_, self._som.space_, []
        for own, place in enumerate(self._places):
            span = schema.span(own)
            found = {"place": place, "scales": space.scale[span].tolist(), "share": space.shares[span].sum()}
            if own in schema.categories:
                found["categories"] = schema.categories[own]
            elif any(transform.JOINT for transform in schema.transforms_of(own)):
                points = self._rows[:, span.start].round(5)
                found["points"] = np.where(np.isnan(points), None, points).tolist()  # type: ignore[call-overload]
            columns.append(found)
        return {"metric": space.metric, "columns": columns}
