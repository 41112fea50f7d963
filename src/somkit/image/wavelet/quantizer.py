"""Rounds coefficients to whole steps, towards zero where the bits saved are worth more than the error.

This is entropy-constrained quantisation (Chou, Lookabaugh and Gray 1989) on a fixed lattice.
"""

import numpy as np
from numpy.typing import NDArray

from ...engine.kernels.jit import kernel
from ...types import Floats, Singles
from .contexts import N_CONTEXTS, RADIUS, STENCILS, Integers, add_activity, context_of, u
from .layout import LOW_PASS, Band, BandLayout

_PRICE_OF_A_BIT = 0.07  # in squared steps
_FIRST_THRESHOLD = 0.62
_N_SIZES = 6  # from the last of these on, all sizes have about one price


def quantize(coefficients: Singles, layout: BandLayout) -> NDArray[np.signedinteger]:
    """The whole number for each coefficient in a layout's flat array, which is measured in steps."""
    values, activity = np.zeros((2, layout.size), np.int32)
    counts = np.zeros((len(STENCILS), N_CONTEXTS, _N_SIZES + 1)) + 0.5 ** np.arange(_N_SIZES + 1)
    details = [band for band in layout.bands if band.orientation != LOW_PASS]
    for band in details:
        _survey(coefficients, band, STENCILS[band.orientation], values, activity, counts[band.orientation])
    counts[..., 0] *= 2  # zero has no sign to pay for
    extra_bits = -np.diff(np.log2(counts))
    extra_bits[..., -1] = 0
    surcharges = (_PRICE_OF_A_BIT / 2 * extra_bits.clip(0)).astype(np.float32)
    for band in layout.bands:
        if band.orientation == LOW_PASS:
            band.of(values)[:] = np.rint(band.of(coefficients))
        else:
            _round(coefficients, band, activity, surcharges[band.orientation], values)
    # A large picture holds many of these at once.
    return values.astype(np.int16) if max(values.max(), -values.min()) < 1 << 15 else values


@kernel
def _survey(
    coefficients: Singles,
    band: Band,
    stencil: Integers,
    sizes: Integers,
    activity: Integers,
    counts: Floats,
) -> None:
    """Round roughly, and count the `sizes` by context. `activity` is left holding each place's context.

    Neighbours on all sides count, since a value also changes the price of those coded after it.
    """
    stop = band.origin + band.height * band.stride
    for start in range(band.origin, stop, band.stride):
        for at in range(start, start + band.width):
            size = abs(coefficients[u(at)])
            if size > _FIRST_THRESHOLD:
                sizes[u(at)] = np.int32(size + 0.48)
                add_activity(activity, at, band.stride, stencil, sizes[u(at)])
    for start in range(band.origin, stop, band.stride):
        for at in range(start, start + band.width):
            around = activity[u(at)] - stencil[RADIUS, RADIUS] * sizes[u(at)]
            activity[u(at)] = context = context_of(max(around, 0))
            counts[u(context), u(min(sizes[u(at)], _N_SIZES))] += 1


@kernel
def _round(
    coefficients: Singles, band: Band, contexts: Integers, surcharges: Singles, values: Integers
) -> None:
    """A size of k + 1 wins over k from k + 1/2 + ``surcharges[context, k]`` on."""
    for start in range(band.origin, band.origin + band.height * band.stride, band.stride):
        for at in range(start, start + band.width):
            size = abs(coefficients[u(at)])
            if size > 0.5:
                below = int(size)
                up = size - below > 0.5 + surcharges[contexts[u(at)], min(below, _N_SIZES - 1)]
                values[u(at)] = below + up if coefficients[u(at)] > 0 else -(below + up)
