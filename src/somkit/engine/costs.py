"""What each screen costs for one row, counted in multiplications of float32.

The counts are of the kernels' instructions. One that does not fill the vector lanes counts `LANES` times.
"""

from typing import NamedTuple

from .kernels.vector import LANES, PANEL

_INTEGER_SPEEDUP = 2 if LANES == 32 else 1.4  # AVX2 needs a second instruction for the addition
_MOST_AXES = 8 * PANEL
_MOST_FEATURES = 8000  # beyond, float32 rounds too much for a shortcut's bounds
_NUMPY_CALL = 150_000
_RISK = 2  # a shortcut is laid out only if it could save this many times what that costs


class Job(NamedTuple):
    """A search for the first `k` units. `n_terms` are the features that are not 0 throughout a tile."""

    n_rows: int
    n_units: int
    n_features: int
    n_terms: int
    k: int
    in_integers: bool

    def in_full(self) -> float:
        return self.n_units * (self._products + self._ranking)

    def pruned(self, n_probes: float) -> float:
        """With this many probes for a row."""
        boxes = self.n_units / LANES * (3 * self.n_features + 1.2 * LANES)
        probe = 15 + self.n_terms * (1 if self.in_integers else 1.6)  # which waits for its loads
        return boxes + LANES * (n_probes * probe + 30 * self.k + 10 * self.k**2)

    def projected(self, n_axes: int, n_exact: float) -> float:
        """With this many exact scores for a row."""
        return n_axes * self.n_terms + self.n_units * (n_axes + 1 + self._ranking) + n_exact * self._exact

    def integers_pay(self, n_exact: float) -> bool:
        """With this many exact scores for a row. A few far units make the steps too coarse for the rest."""
        return self.in_full() + n_exact * self._exact < self._replace(in_integers=False).in_full()

    def may_prune(self, rival: float) -> bool:
        """Whether patches have a chance against this cost."""
        layout = 300 * self.n_units * self.n_features + 30 * _NUMPY_CALL
        fits = self.k <= LANES // 2 and self.n_features <= _MOST_FEATURES
        return fits and _RISK * layout < self.n_rows * (rival - self.pruned(1 + self.k))

    def may_project(self, rival: float) -> bool:
        """Whether a projection has a chance against this cost."""
        layout = self.most_axes * (5 * self.n_units * self.n_features + 3 * _NUMPY_CALL) + 60 * _NUMPY_CALL
        hoped = self.projected(self.most_axes // 2, self.k**2)
        fits = self.most_axes > 2 * PANEL and self.n_features <= _MOST_FEATURES
        return fits and _RISK * layout < self.n_rows * (rival - hoped)

    @property
    def most_axes(self) -> int:
        return min(_MOST_AXES, self.n_features // 2, self.n_units // 4) // PANEL * PANEL

    @property
    def _exact(self) -> int:
        return 12 * self.n_features + (50 + 10 * self.k) * LANES

    @property
    def _products(self) -> float:
        return self.n_terms / (_INTEGER_SPEEDUP if self.in_integers else 1)

    @property
    def _ranking(self) -> int:
        return 4 if self.k == 1 else 6 + self.k
