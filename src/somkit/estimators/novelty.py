"""The methods with which a map says how unusual rows are."""

from typing import Self

import numpy as np

from ..data.dataset import Data, Dataset, Weights
from ..engine.source import Source
from ..novelty.calibration import N_REFERENCE, Calibration, recalibrated
from ..novelty.detector import Detector
from ..novelty.distance import MixtureDistance
from ..novelty.history import checked_window
from ..novelty.sample import NoveltySample
from ..types import Floats, Rows, State
from .fitted import FittedMap
from .row_by_row import row_by_row, shaped


class NoveltyMixin(FittedMap):
    """The part of `SOM` that knows what normal rows are like."""

    window: int

    _novelty: Calibration | Detector | None
    _stream_distances: Floats  # of the last rows that `partial_fit` took, before it learned from them

    def novelty(self, X: Data, *, previous: Data | None = None) -> Floats:
        """How unusual each row is, from 0 to 1: about 1% of new rows like the training ones pass 0.99.

        A row is measured from the nearest centre of normal rows, in units of how those vary and covary
        there.

        Parameters
        ----------
        X : the rows to judge, in any form that `fit` takes
        previous : under a `window`, the rows just before `X`, so that a run may come in chunks
        """
        if (detector := self.require_detector()).window == 1:
            return self._novelty_without_history(X)
        earlier = self._last_rows(previous)
        if isinstance(X, Dataset | Source):
            return detector.scores(self.rows(X, device="cpu"), earlier)
        data = self.dataset(X)
        return shaped(detector.scores(self.rows(data, device="cpu"), earlier), data, "novelty")

    def novelty_by_column(self, X: Data, *, previous: Data | None = None) -> Floats:
        """Each column's share of what makes each row unusual, shape (rows, columns).

        They are reconstruction-based contributions (Alcala and Qin 2009). `previous` is as in `novelty`.
        """
        detector, source = self.require_detector(), self.rows(X, device="cpu")
        self.features_.require_columns("novelty_by_column")
        return detector.column_shares(source, self.features_.owners, self._last_rows(previous))

    def calibrate_novelty(self, X: Data, sample_weight: Weights | None = None) -> Self:
        """Rank `novelty` among these rows, which should be normal and not trained on: 1% of them pass 0.99.

        A map that knows no normal rows, knows them only from a stream, or has been given another `window`
        since, learns them from `X`.
        """
        source, window = self.rows(X, sample_weight, device="cpu"), checked_window(self.window)
        known = self.detector_
        if known and known.window == window and not (known.is_plain and len(self._stream_distances)):
            self._novelty = recalibrated(known, source)
        else:
            self._novelty = Calibration(
                NoveltySample.of(source, window), self.search_, self.grid_, window
            ).detector
        self._stream_distances = np.empty(0)
        return self

    @property
    def detector_(self) -> Detector | None:
        """What `novelty` knows of normal rows, or None. It is learned on first use, so a fit does not pay."""
        self.require_fitted()
        if isinstance(known := self._novelty, Calibration):
            known = self._novelty = known.detector
        return known

    def require_detector(self) -> Detector:
        if (detector := self.detector_) is None:
            raise ValueError(
                "This map knows no normal rows. Give it some with calibrate_novelty or `somkit calibrate`."
            )
        return detector

    @row_by_row("novelty")
    def _novelty_without_history(self, X: Data) -> Floats:
        return self.require_detector().scores(self.rows(X))

    def _last_rows(self, previous: Data | None) -> Rows | None:
        return None if previous is None else self.require_detector().remembered(self.rows(previous))

    def _follow_stream(self, distances: Floats) -> None:
        """Novelty goes by the stream's own distances once those are as many as it was calibrated on."""
        recent = self._stream_distances = np.append(self._stream_distances, distances)[-N_REFERENCE:]
        if self.window == 1 and len(recent) >= (len(self.detector_.normal) if self.detector_ else 1):
            self._novelty = Detector(MixtureDistance(self.space_, self.search_.codebook), recent)

    def _forget_rows(self) -> None:
        super()._forget_rows()
        self._novelty, self._stream_distances = None, np.empty(0)

    def _fitted_state(self) -> State:
        detector = self.detector_ and self.detector_.to_state()
        return super()._fitted_state() | {"novelty": detector, "stream_distances": self._stream_distances}

    def _restore(self, state: State) -> None:
        super()._restore(state)
        self._novelty = state["novelty"] and Detector.from_state(state["novelty"], len(self.space_.scale))
        self._stream_distances = np.array(state["stream_distances"], np.float64).ravel()
