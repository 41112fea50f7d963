"""What `scale="auto"` does to a column that is not ordinary, before it is divided by its deviation."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from ..types import Floats, Mask
from .codes import Suspect, look_like_codes, suspects
from .schema import Decision, Schema
from .transforms import Arcsinh, Tails, Transform

STRONG_SKEWNESS = 1.5
# Of the 5%, 50% and 95% points (Kelly's measure). A lognormal column of that skewness has 0.35.
_SKEWNESS_OF_THE_BULK = 0.35
# Kurtosis less squared skewness is 1 for two spikes, 3 for a normal column and 5 for an exponential one.
_LEAST_TAIL = 2.5
_WILD_GROWTH = 1.25  # of the deviation, through cells that lie beyond the fences
_RARE_SHARE = 0.1
LONGEST_STEP = 4  # in deviations, from the usual value of a column to a rare one
_ROUNDINGS = 8


def unusual_columns(sample: NDArray[np.floating], mean: Floats, deviation: Floats, extent: Floats) -> Mask:
    """A quick test that lets most ordinary columns pass. `extent` has the least and the greatest values."""
    with np.errstate(all="ignore"):
        scores = (sample - mean.astype(sample.dtype)) * (1 / deviation).astype(sample.dtype)
        scores[np.isnan(scores)] = 0
        squares = scores * scores
        n_present = len(sample) - np.isnan(sample).sum(axis=0)
        variance, third = squares.sum(axis=0) / n_present, np.einsum("ij,ij->j", squares, scores) / n_present
        fourth = np.einsum("ij,ij->j", squares, squares) / n_present
        is_skewed = np.abs(third) > 0.8 * STRONG_SKEWNESS * variance**1.5
        # Wild cells fatten the sample's tails or, if it has none of them, make it seem narrow.
        has_wild = (fourth > 6 * variance**2) | (variance * _WILD_GROWTH < 1)
        has_spike = fourth < 1.1 * variance**2 + third**2 / variance
        is_noise = extent[1] - extent[0] < np.maximum(1e-5 * np.abs(mean), 1e-9)
    has_code = look_like_codes(extent.ravel()).reshape(extent.shape).any(axis=0)
    return (deviation > 0) & (is_skewed | has_wild | has_spike | has_code | is_noise)


@dataclass
class Choices:
    """The decisions on a table's columns, as they are made one by one."""

    decisions: list[Decision] = field(default_factory=list)
    doubts: dict[int, Suspect] = field(default_factory=dict)
    _skewed: list[tuple[int, float, float]] = field(default_factory=list)
    _wild: list[tuple[int, float, float, float]] = field(default_factory=list)

    def find_codes(self, columns: dict[int, Floats]) -> None:
        """Set the codes in these columns to NaN. What is clearly a code in one column is one in all."""
        found = {place: suspects(column) for place, column in columns.items()}
        clear = {one.value for some in found.values() for one in some if one.is_clear}
        for place, some in found.items():
            for one in some:
                if one.value in clear:
                    self.decisions.append(Decision("code", place, one.value))
                    columns[place][columns[place] == one.value] = np.nan
                else:
                    self.doubts[place] = one

    def judge(
        self, place: int, column: Floats, ends: Floats, deviation: float | None, precision: float
    ) -> None:
        """Decide on a sample of one column. `ends` and `deviation` are of all its rows, where known."""
        values = np.sort(column[~np.isnan(column)])
        if not len(values):
            return
        everything = np.r_[values, ends[~np.isnan(ends)]]
        if _is_rounding(everything, precision):
            self.decisions.append(Decision("noise", place, float(max(np.abs(everything).max(), 1))))
            return
        low, middle, high = np.quantile(values, [0.05, 0.5, 0.95], method="inverted_cdf")
        if np.mean(values != middle) < _RARE_SHARE:
            self._rare(place, values, middle, everything)
        elif _is_skewed(values, low, middle, high):
            centre = low if high - middle > middle - low else high
            beyond = np.abs(values - centre)[values > low if centre == low else values < high]
            self._skewed.append((place, float(np.median(beyond)), centre))
            self.decisions.append(Decision("skewed", place))
        else:
            self._wild_cells(place, values, (low, high), deviation or values.std())

    def _rare(self, place: int, values: Floats, usual: float, everything: Floats) -> None:
        if not len(steps := np.abs(everything[everything != usual] - usual)):
            return
        typical, large = np.median(steps), np.quantile(steps, 0.9)
        if steps.max() > LONGEST_STEP * typical:
            self._skewed.append((place, typical, usual))
            self.decisions.append(Decision("skewed", place))
            values, large = np.arcsinh((values - usual) / typical), np.arcsinh(large / typical)
        if large / LONGEST_STEP > values.std():
            self.decisions.append(Decision("rare", place, float(large / LONGEST_STEP)))

    def _wild_cells(self, place: int, values: Floats, bulk: tuple[float, float], deviation: float) -> None:
        width = bulk[1] - bulk[0]
        low, high = bulk[0] - width, bulk[1] + width
        spread = values[(values >= low) & (values <= high)].std()
        if spread and deviation > _WILD_GROWTH * np.clip(values, low, high).std():
            self._wild.append((place, low, high, width / 6))
            self.decisions.append(Decision("wild", place, float(spread)))

    def applied_to(self, schema: Schema) -> Schema:
        """The schema with the codes and transforms that were chosen."""
        codes, transforms = dict(schema.codes), list[Transform](schema.transforms)
        for rule, place, value in self.decisions:
            if rule == "code" and value is not None:
                codes[place] = (*codes.get(place, ()), value)
        for kind, chosen in (Arcsinh, self._skewed), (Tails, self._wild):
            if chosen:
                places, *numbers = zip(*chosen, strict=True)
                transforms.append(kind(places, *(tuple(map(float, some)) for some in numbers)))
        return replace(schema, codes=codes, transforms=tuple(transforms), decisions=tuple(self.decisions))


def _is_rounding(values: Floats, precision: float) -> bool:
    """Whether the values differ only in their last bits, or are the few bits that a subtraction left."""
    size = np.abs(values).max()
    if 0 < np.ptp(values) <= _ROUNDINGS * precision * size:
        return True
    return bool(0 < size < 1e-9 and (np.frexp(values)[0] * 256 % 1 == 0).all())


def _is_skewed(values: Floats, low: float, middle: float, high: float) -> bool:
    """Whether the bulk leans as the whole does, and trails off rather than ends in a second peak."""
    scores = (values - values.mean()) / np.abs(values - values.mean()).max()
    scores /= scores.std()
    skewness, kurtosis = np.mean(scores * scores * scores), np.mean((scores * scores) ** 2)
    leans = abs(high + low - 2 * middle) > _SKEWNESS_OF_THE_BULK * (high - low)
    return bool(leans and abs(skewness) > STRONG_SKEWNESS and kurtosis - skewness**2 > _LEAST_TAIL)
