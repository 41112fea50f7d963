"""The space in which distances are measured."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ..types import Floats, State
from .kernels.exact import METRICS, MetricParams, normalize_rows
from .source import as_kernel_rows, refuse_infinity

_LONG_ROWS = 64


@dataclass(frozen=True)
class Space:
    """A metric over scaled features. Rows and codebooks stay in the user's own units throughout.

    Attributes
    ----------
    metric : "euclidean", "cosine", "manhattan" or "chebyshev"
    scale : what each feature's difference is multiplied by
    shares : how much of a row each feature is, for the rescaling when cells are missing; they sum to 1
    """

    has_kernel: ClassVar[bool] = True  # see `BlockSpace` for the other kind

    metric: str
    scale: Floats
    shares: Floats

    def __post_init__(self) -> None:
        if self.metric not in METRICS:
            raise ValueError(f"metric must be one of {', '.join(METRICS)}, not {self.metric!r}.")
        if self.scale.shape != self.shares.shape:
            raise ValueError("Each feature needs one scale and one share.")

    @classmethod
    def unscaled(cls, n_features: int, metric: str = "euclidean") -> Space:
        return cls(metric, np.ones(n_features), np.full(n_features, 1 / n_features))

    @property
    def stand_in(self) -> Space:
        """The space whose coordinates kernels work in."""
        return self

    @property
    def for_training(self) -> Space:
        return self

    def require_kernel(self, subject: str) -> None:
        """Refuse a distance that is searched in blocks. `subject` begins the sentence."""
        if not self.has_kernel:
            raise ValueError(
                f"{subject} needs one of the {', '.join(METRICS)} metrics, and with layers the euclidean. "
                f"This map's is {self.metric}."
            )

    def to_state(self) -> State:
        return {"metric": self.metric, "scale": self.scale, "shares": self.shares}

    def check_width(self, n_features: int) -> None:
        if n_features != len(self.scale):
            raise ValueError(f"The rows have {n_features} features, but the codebook has {len(self.scale)}.")

    def normalize(self, rows: Any) -> NDArray[Any]:
        """Under the cosine, give the scaled rows length 1; a zero row, with no direction, becomes NaN."""
        if self.metric != "cosine":
            return rows
        if not isinstance(rows, np.ndarray):
            return rows.normalized(self)
        self.check_width(rows.shape[1])
        normalized = np.empty(rows.shape)
        if normalize_rows(as_kernel_rows(rows), as_kernel_rows(self.scale), normalized):
            refuse_infinity(rows)
        return as_kernel_rows(normalized)

    def normalize_units(self, codebook: Floats) -> Floats:
        """Like `normalize`, but a unit with no direction stays zero."""
        return np.nan_to_num(self.normalize(codebook)) if self.metric == "cosine" else codebook

    def between(self, first: Floats, second: Floats) -> Floats:
        """The distance between each unit of `first` and its partner in `second`."""
        differences = np.abs(self.normalize_units(first) - self.normalize_units(second)) * self.scale
        if self.metric == "cosine":
            return np.where(first.any(axis=1) & second.any(axis=1), (differences**2).sum(axis=1) / 2, 1.0)
        order = {"euclidean": 2, "manhattan": 1, "chebyshev": np.inf}[self.metric]
        return np.linalg.norm(differences, order, axis=1)

    def as_score(self, distances: Floats) -> Floats:
        """Distances as kernels compare them: sums of squares under the Euclidean and cosine metrics."""
        return {"euclidean": distances**2, "cosine": 2 * distances}.get(self.metric, distances)

    def params_around(self, codebook: Floats, extent: Floats | None = None) -> tuple[MetricParams, float]:
        """The metric as kernels take it, with the codebook near the origin at a size near 1; and the zoom.

        There float32 keeps the most digits and no square overflows. The zoom is a power of two, so exact.
        `extent` holds the least and the greatest values of rows to keep in view.
        """
        self.check_width(codebook.shape[1])  # the kernels check no bounds
        few = np.sort(codebook[:: len(codebook) // 15 | 1], axis=0)
        origin = few[len(few) // 2].astype(np.float64)  # a median, which far units cannot drag away
        with np.errstate(all="ignore"):
            if len(origin) > _LONG_ROWS:
                # The search skips cells that lie at the origin, and those are zeros if any.
                origin[np.abs(origin) <= few[-1] - few[0]] = 0
            ways = (codebook if extent is None else np.vstack([codebook, extent])) - origin
            ways *= self.scale
            reach = np.maximum(ways.max(), -ways.min()) or np.abs(origin * self.scale).max()
        if not reach < np.inf and not np.isfinite(codebook).all():
            raise ValueError("The codebook holds NaN or infinity.")
        zoom = 1.0 if self.metric == "cosine" else 2.0 ** -max(math.frexp(reach)[1], -1000)
        if not (reach < np.inf and self._largest_scale * zoom < np.inf):  # scores would be NaN
            raise ValueError("The scaled values are too large or too small for float64. Rescale the columns.")
        return MetricParams(METRICS[self.metric], origin, self.scale * zoom, np.array(self.shares)), zoom

    @cached_property
    def ignores_features(self) -> bool:
        return not self.scale.all()

    @cached_property
    def _largest_scale(self) -> float:
        return float(self.scale.max())
