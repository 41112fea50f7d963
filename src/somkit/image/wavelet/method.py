"""The wavelet method from end to end. Its body is a section of settings, then one for each stripe."""

import struct
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ...engine import threads
from ..pictures import Pixels
from . import smoothing, transform
from .quantizer import quantize
from .stripes import Bands, Stripe, Values, cut

# The setting is the step on a logarithmic scale: 2048 at setting 0, halved for each _OCTAVE.
_OCTAVE = 1024
FINEST = 14 * _OCTAVE
# The slope of log(bytes) and of decibels against the setting, on a typical photograph.
GROWTH, DECIBELS = 0.75 / _OCTAVE, 4.3 / _OCTAVE

_QUALITIES, _STEPS = (1, 10, 30, 50, 75, 90, 95, 100), (300, 100, 50, 36, 24, 14, 9, 1.5)
_MOST_STRIPES_AT_ONCE = 3
_SETTING = struct.Struct("<H")


def setting_for(quality: float, n_planes: int) -> int:
    """Up to quality 95 a photograph gets a higher PSNR than from a JPEG of that quality, in fewer bytes."""
    # A change of brightness is longer by the root of 3 in RGB than in grey.
    steps = np.multiply(_STEPS, (n_planes / 3) ** 0.5)
    return round(_OCTAVE * (11 - np.interp(quality, _QUALITIES, np.log2(steps))))


def _step(setting: int) -> float:
    return 2.0 ** (11 - setting / _OCTAVE)


class Encoder:
    """Codes one picture at any setting, and keeps what a search over settings would compute twice."""

    def __init__(self, color: Pixels) -> None:
        self._color = color
        self._axes = transform.color_axes(color) if color.shape[2] == 3 else np.empty((0, 3), np.int8)
        self._basis = transform.color_basis(self._axes)
        self._shapes = transform.band_shapes(*color.shape[:2])
        self._stripes = cut(color.shape[0], color.shape[1], self._shapes, len(self._basis))
        bands = transform.analyze(color, self._basis)
        self._coefficients = [stripe.gather(bands) for stripe in self._stripes]
        self._latest: dict[int, list[Values]] = {}
        self._streams: dict[int, list[bytes]] = {}
        self._filters: dict[int, NDArray[np.int8]] = {}

    def body(self, setting: int, final: bool = True) -> list[bytes]:
        """The sections. Unless `final`, they only have the right lengths."""
        if setting not in self._streams:
            values = self._values(setting)
            self._streams[setting] = _each(self._stripes, lambda n: self._stripes[n].write(values[n]))
        if final and setting not in self._filters:
            self._planes(setting)
        filters = self._filters.get(setting, np.zeros((len(self._basis), *smoothing.SHAPE), np.int8))
        return [_SETTING.pack(setting) + self._axes.tobytes() + filters.tobytes(), *self._streams[setting]]

    def preview(self, setting: int) -> Pixels:
        """What `decode` would give."""
        planes = self._planes(setting)
        for plane, weights in zip(planes, self._filters[setting], strict=True):
            smoothing.smooth(plane, weights, _step(setting))
        return transform.to_pixels(planes, self._basis)

    def _values(self, setting: int) -> list[Values]:
        if setting not in self._latest:
            self._latest.clear()
            scale = np.float32(1 / _step(setting))
            self._latest[setting] = _each(
                self._stripes, lambda n: quantize(self._coefficients[n] * scale, self._stripes[n].layout)
            )
        return self._latest[setting]

    def _planes(self, setting: int) -> list[transform.Plane]:
        """The decoder's planes before smoothing, to which this fits the filters."""
        values, step = self._values(setting), _step(setting)
        bands = _empty_bands(self._shapes, len(self._basis))
        _each(self._stripes, lambda n: self._stripes[n].restore(values[n], step, bands))
        planes = threads.total(lambda plane: [transform.synthesize(bands[plane])], len(bands), None)
        rows = self._color[smoothing.fitted_rows(*self._color.shape[:2])]
        wanted = [transform.to_plane(rows, direction) for direction in self._basis]
        self._filters[setting] = np.array(
            [smoothing.fit(*pair, step) for pair in zip(planes, wanted, strict=True)]
        )
        return planes


def decode(body: list[bytes], height: int, width: int, n_planes: int) -> Pixels:
    """The pixels of a body. A ValueError says what is wrong with it."""
    settings, *streams = body
    n_axes, shapes = n_planes - 1, transform.band_shapes(height, width)
    stripes = cut(height, width, shapes, n_planes)
    if len(settings) != _SETTING.size + 3 * n_axes + n_planes * np.prod(smoothing.SHAPE):
        raise ValueError("its settings have the wrong length")
    (setting,) = _SETTING.unpack_from(settings)
    numbers = np.frombuffer(settings, np.int8, offset=_SETTING.size)
    if len(streams) != len(stripes) or setting > FINEST:
        raise ValueError("its step or its number of stripes is impossible")
    basis = transform.color_basis(numbers[: 3 * n_axes].reshape(n_axes, 3))
    filters, step = numbers[3 * n_axes :].reshape(n_planes, *smoothing.SHAPE), _step(setting)

    first = stripes[0].read(streams[0])  # a false size is found out before memory is set aside for it
    bands = _empty_bands(shapes, n_planes)

    def restore(number: int) -> None:
        values, shifts = stripes[number].read(streams[number]) if number else first
        stripes[number].restore(values, step, bands, shifts)

    _each(stripes, restore)

    def finish(number: int) -> list[transform.Plane]:
        plane = transform.synthesize(bands[number])
        smoothing.smooth(plane, filters[number], step)
        return [plane]

    return transform.to_pixels(threads.total(finish, n_planes, None), basis)


def _empty_bands(shapes: list[list[transform.Shape]], n_planes: int) -> Bands:
    return [[[np.zeros(shape, np.float32) for shape in level] for level in shapes] for _ in range(n_planes)]


def _each[T](stripes: list[Stripe], task: Callable[[int], T]) -> list[T]:
    n_jobs = min(threads.thread_count(None), _MOST_STRIPES_AT_ONCE)
    return threads.total(lambda number: [task(number)], len(stripes), n_jobs)
