"""How the radius and the learning rate fall during training, and how the radius shapes a neighbourhood."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike

from .types import Floats

# Each takes the grid distance divided by the radius.
NEIGHBORHOODS: dict[str, Callable[[Floats], Floats]] = {
    "gaussian": lambda ratio: np.exp(-0.5 * ratio**2),
    "bubble": lambda ratio: (ratio < 1).astype(np.float64),
    "cone": lambda ratio: np.maximum(1 - ratio, 0),
    "epanechnikov": lambda ratio: np.maximum(1 - ratio**2, 0),
    "mexican_hat": lambda ratio: (1 - ratio**2) * np.exp(-(ratio**2)),
}

# Each takes the start, the end, and the progress from 0 to 1.
DECAY_LAWS: dict[str, Callable[[float, float, Floats], Floats]] = {
    "geometric": lambda start, end, progress: start * (end / start) ** progress,
    "linear": lambda start, end, progress: start + (end - start) * progress,
    "inverse": lambda start, end, progress: start / (1 + (start / end - 1) * progress),
}

# A radius this small leaves the winner alone under every neighbourhood, as a radius of 0 should.
SMALLEST_RADIUS = 1e-3


def neighborhood_weights(neighborhood: str, distances: ArrayLike, radius: ArrayLike) -> Floats:
    """How strongly units at these grid distances from the winner learn; the winner's weight is 1."""
    return NEIGHBORHOODS[neighborhood](np.asarray(distances) / np.maximum(radius, SMALLEST_RADIUS))


@dataclass(frozen=True)
class Schedule:
    """Full control over how the radius and the learning rate go from their start to their end.

    Parameters
    ----------
    law : "geometric", "linear", "inverse", or a sequence of shares
        A sequence draws the curve: the share of the way from start to end at evenly spaced moments,
        joined by straight lines. ``(0, 0.9, 1)`` covers nine tenths of the way in the first half.
    hold : float
        The share of the run, at its beginning, for which the start values are kept.
    per_epoch : bool
        Whether online training changes the values after each epoch, not after each row.
    steps_per_unit : int or None
        The length of an online run in rows presented per unit. It applies to ``n_epochs="auto"`` and
        to `partial_fit`, which cannot know how many rows will come.
    """

    __module__ = "somkit"  # pickles name it, so it goes by the name that will not move

    law: str | tuple[float, ...] = "geometric"
    hold: float = 0.0
    per_epoch: bool = False
    steps_per_unit: int | None = None

    def __post_init__(self) -> None:
        if isinstance(self.law, str) or not np.iterable(self.law):
            if self.law not in DECAY_LAWS:
                raise ValueError(f"decay must be one of {', '.join(DECAY_LAWS)}, not {self.law!r}.")
        else:
            shares = tuple(map(float, self.law))
            if len(shares) < 2 or not all(0 <= share <= 1 for share in shares):
                raise ValueError(f"A drawn law needs two or more shares from 0 to 1, not {self.law!r}.")
            object.__setattr__(self, "law", shares)
        if not (isinstance(self.hold, Real) and 0 <= self.hold < 1):
            raise ValueError(f"hold must be at least 0 and below 1, not {self.hold!r}.")
        steps = self.steps_per_unit
        if steps is not None and not (isinstance(steps, Integral) and steps >= 1):
            raise ValueError(f"steps_per_unit must be a whole number of at least 1, not {steps!r}.")

    def check_ends(self, name: str, ends: tuple[float, float]) -> None:
        """Refuse ends that this law cannot join."""
        if self.law in ("geometric", "inverse") and min(ends) <= 0:
            raise ValueError(
                f"{name}={ends} has an end of 0, which {self.law} decay never reaches. "
                "Use a small positive end, or decay='linear'."
            )

    def values(self, ends: tuple[float, float], steps: ArrayLike, n_steps: int) -> Floats:
        """The value at each of `steps`, counted from 0. The last step, and any later one, has the end."""
        start, end = ends
        elapsed = np.asarray(steps) / (n_steps - 1) if n_steps > 1 else np.ones(np.shape(steps))
        progress = np.clip((elapsed - self.hold) / (1 - self.hold), 0, 1)
        if isinstance(self.law, str):
            # Rounding must not lift the last radius above its end: a bubble would gain a ring.
            return np.where(progress < 1, DECAY_LAWS[self.law](start, end, progress), end)
        shares = np.interp(progress, np.linspace(0, 1, len(self.law)), self.law)
        return start * (1 - shares) + end * shares
