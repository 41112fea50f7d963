"""Codes the quantised values, band by band, in passes that each take places between the earlier ones."""

import numpy as np
from numpy.typing import NDArray

from ..ranges import Coder
from . import contexts
from .contexts import (
    CONTEXT_FLOORS,
    COUNT,
    N_CLUES,
    N_CONTEXTS,
    N_TOKENS,
    RADIUS,
    STENCILS,
    TOKEN_FLOORS,
    Integers,
)
from .layout import Band, BandLayout

# Each pass has a first row, a first column and a spacing.
_PASSES = [(0, 0, 4), (2, 2, 4), (0, 2, 4), (2, 0, 4), (1, 1, 2), (0, 1, 2), (1, 0, 2)]
_FEW_PASSES = [(0, 0, 2), *_PASSES[4:]]
_SMALL_BAND = 4096
# What the earlier bands say counts as much as neighbours with this much of the stencil.
_OTHERS_WEIGHT = 30
_PRIOR_COUNT = 64
_MEMORY = 512 * COUNT
_WEIGHTS = np.array([0, 1, *((2 + code % 2) << code // 2 for code in range(30))])
_FITTED_PLACES = 2048
# Only the first signs of a pass are learnt from: more cost time and gain nothing.
_SIGNS_LEARNT = 1024
_LEVEL_MARK = 0xA5


def _sweeps(passes: list[tuple[int, int, int]], stencil: Integers) -> NDArray[np.int64]:
    """Each pass with the weights that average its known neighbours and the earlier bands' guess."""
    known = np.zeros((16, 16), np.int64)
    sweeps = []
    for top, left, spacing in passes:
        around = known[4 + top - RADIUS :, 4 + left - RADIUS :][: len(stencil), : len(stencil)]
        total = (around * stencil).sum() + _OTHERS_WEIGHT
        sweeps.append([top, left, spacing, (1 << 24) // total, (_OTHERS_WEIGHT << 12) // total])
        known[top::spacing, left::spacing] = 1
    return np.array(sweeps)


def _prior() -> NDArray[np.int64]:
    """For each context, the counts of a geometric distribution with the mean that it expects."""
    counts = []
    for floor in CONTEXT_FLOORS.tolist():
        mean = floor + floor // 5 + 1
        beyond, size, tails = _PRIOR_COUNT * COUNT, 0, []
        for limit in TOKEN_FLOORS.tolist():
            while size < limit and beyond:
                beyond, size = beyond * mean // (mean + 256), size + 1
            tails.append(beyond)
        counts.append(4 - np.diff(tails))
    return np.array(counts)


_SWEEPS = [[_sweeps(passes, stencil) for passes in (_PASSES, _FEW_PASSES)] for stencil in STENCILS]
_PRIOR = _prior()


def code_values(coder: Coder, layout: BandLayout, values: Integers) -> None:
    """Write the flat array `values`, or read it into one that holds zeros."""
    model = _Model(coder, layout, values)
    for band, following in zip(layout.bands, [*layout.bands[1:], None], strict=True):
        largest = np.abs(band.of(values)).max(initial=0) if coder.writes else 0
        if last_token := coder.numbers([np.searchsorted(TOKEN_FLOORS, largest, "right") - 1], N_TOKENS)[0]:
            model.code_band(band, int(last_token) + 1)
        # A stream that has gone astray is noticed here, before the large bands cost time and memory.
        ends_level = following is None or following.level > band.level
        if ends_level and coder.numbers([_LEVEL_MARK], 256)[0] != _LEVEL_MARK:
            raise ValueError("a level of coefficients does not end where it should")


class _Model:
    """What has been learnt from the values so far, and room for one pass."""

    def __init__(self, coder: Coder, layout: BandLayout, values: Integers) -> None:
        self.coder, self.layout, self.values = coder, layout, values
        self.activity, self.signs = np.zeros(layout.size, np.int32), np.zeros(layout.size, np.int8)
        self.counts = np.array([_PRIOR, _PRIOR])
        self.trust = np.zeros((3, len(STENCILS), N_CLUES + 1), np.int64)
        self.coded: set[Band] = set()
        self.starts = np.empty(N_CONTEXTS + 2, np.int32)
        room = max((band.height + 1) * (band.width + 1) for band in layout.bands) // 4 + 1
        self.contexts = np.empty(room, np.uint8)
        self.places, self.tokens, self.spans, self.rests, self.negative = np.empty((5, room), np.int32)
        self.clues = np.empty((room, N_CLUES), np.int8)

    def code_band(self, band: Band, n_tokens: int) -> None:
        parent = self.layout.parent(band)
        parent = parent if parent in self.coded else None
        relatives = [other for other in self.layout.relatives(band) if other in self.coded]
        sources = [
            (other.origin, other.stride, int(other is parent)) for other in [parent, *relatives] if other
        ]
        expected = self._expect(band, np.array(sources, np.int64).reshape(-1, 3))
        offsets = {(other.plane, other.orientation): other.origin - band.origin for other in relatives}
        kin = [offsets.get((band.plane, 0), 0), offsets.get((0, band.orientation), 0)]
        kin += [parent.origin, parent.stride] if parent else [0, 0]
        for sweep in _SWEEPS[band.orientation][band.height * band.width < _SMALL_BAND]:
            self._code_pass(band, n_tokens, sweep, expected, np.array(kin))
        self.coded.add(band)

    def _expect(self, band: Band, sources: NDArray[np.int64]) -> NDArray[np.int64]:
        codes = self._fit(band, sources) if self.coder.writes else [0] * (len(sources) + 1)
        weights = _WEIGHTS[self.coder.numbers(codes, len(_WEIGHTS))]
        expected = np.empty(band.height * band.stride, np.int64)
        contexts.expect(self.activity, band, sources, weights, expected)
        return expected

    def _fit(self, band: Band, sources: NDArray[np.int64]) -> Integers:
        """The codes of the weights under which the sources predict the band's sizes best."""
        n_places = band.height * band.width
        y, x = np.divmod(np.arange(0, n_places, n_places // _FITTED_PLACES | 1), band.width)
        sizes = np.abs(self.values[band.origin + y * band.stride + x]) + 1e-4
        columns = [
            self.activity[at + (y >> half) * stride + (x >> half)] / 256 for at, stride, half in sources
        ]
        features = np.array([np.ones(len(y)), *columns]) + 1e-9
        weights = sizes.mean() / features.mean(axis=1) / len(features)
        for _ in range(8):  # multiplicative steps toward the likeliest geometric distributions
            means = weights @ features
            weights *= (features @ (sizes / (means * (1 + means)))) / (features @ (1 / (1 + means)))
        return np.abs(np.log(4096 * weights[:, None] + 1) - np.log(_WEIGHTS + 1)).argmin(axis=1)

    def _code_pass(
        self, band: Band, n_tokens: int, sweep: NDArray[np.int64], expected: Integers, kin: NDArray[np.int64]
    ) -> None:
        coder, places, starts = self.coder, self.places, self.starts
        counts, trust = self.counts[int(band.plane > 0)], self.trust[band.plane, band.orientation]
        n_places = contexts.sort_pass(self.activity, expected, band, sweep, self.contexts, starts, places)
        if not n_places:
            return
        tokens = self.tokens[:n_places]
        if coder.writes:
            contexts.tokenize(self.values, places, tokens)
        coder.grouped(tokens, starts, counts, n_tokens)
        n_signs, n_wide = contexts.tally(tokens, starts, counts, _MEMORY, places, self.spans)
        if not n_signs:
            return
        rests, negative, odds = self.rests[:n_wide], self.negative[:n_signs], np.empty((n_signs, 2))
        if coder.writes:
            contexts.split(self.values, places, tokens, rests, negative)
        if n_wide:
            coder.uniform(rests, self.spans[:n_wide])
        contexts.guess_signs(self.signs, places, band, kin, trust, self.clues, odds)
        coder.each(negative, odds)
        contexts.learn_signs(negative[:_SIGNS_LEARNT], self.clues, trust)
        stencil = STENCILS[band.orientation]
        contexts.record(
            places, tokens, rests, negative, band.stride, stencil, self.values, self.signs, self.activity
        )
