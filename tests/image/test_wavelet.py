import numpy as np
import pytest

from somkit.image.ranges import TOTAL, Reader, Writer
from somkit.image.wavelet import transform
from somkit.image.wavelet.entropy import code_values
from somkit.image.wavelet.layout import BandLayout
from somkit.image.wavelet.quantizer import quantize
from somkit.image.wavelet.shifts import shifted


def random_bands(rng, shape, n_planes, scale):
    layout = BandLayout(transform.band_shapes(*shape), n_planes)
    flat = np.zeros(layout.size, np.float32)
    for band in layout.bands:
        band.of(flat)[:] = rng.laplace(size=(band.height, band.width)) * scale * rng.random(band.width) ** 3
    return layout, flat


@pytest.mark.parametrize("seed", range(12))
def test_the_transform_is_undone_and_adds_no_coefficients(seed):
    rng = np.random.default_rng(seed)
    sides = rng.integers(1, rng.choice([8, 150], 2)) if seed > 1 else (70 + seed, 4099)  # in several strips
    pixels = rng.integers(0, 256, (*sides, 3), np.uint8)
    basis = transform.color_basis(transform.color_axes(pixels))
    bands = transform.analyze(pixels, basis)
    assert sum(band.size for plane in bands for level in plane for band in level) == pixels.size
    assert np.array_equal(transform.to_pixels(list(map(transform.synthesize, bands)), basis), pixels)


@pytest.mark.parametrize("scale", [0.3, 3, 10_000])
@pytest.mark.parametrize("shape", [(1, 9), (3, 41), (131, 150)])
def test_coordinates_are_coded_without_loss(shape, scale):
    layout, flat = random_bands(np.random.default_rng(0), shape, 3, scale)
    values, writer, read = flat.astype(np.int32), Writer(), np.zeros(layout.size, np.int32)
    code_values(writer, layout, values.copy())
    reader = Reader(writer.finish())
    code_values(reader, layout, read)
    reader.finish()
    assert np.array_equal(read, values)


@pytest.mark.parametrize("n_symbols", [300, 3000])
def test_the_stream_is_the_documented_integer_code(n_symbols):
    rng, counts = np.random.default_rng(0), np.array([[900_001, 70_003, 4, 333]])
    symbols, sizes = rng.integers(0, 4, n_symbols, np.int32), np.array([2, 42, 33, 65536], np.int32)
    writer = Writer()
    writer.grouped(symbols, np.array([0, n_symbols], np.int32), counts, 4)
    writer.uniform(sizes - 1, sizes)
    words = np.frombuffer(writer.finish(), "<u4").tolist()
    state = words.pop() << 32 | words.pop()

    def read(shares):
        nonlocal state
        starts = np.cumsum([0, *shares])
        symbol = np.searchsorted(starts, state % TOTAL, "right") - 1
        state = state // TOTAL * int(shares[symbol]) + state % TOTAL - int(starts[symbol])
        if state < 1 << 32 and words:
            state = state << 32 | words.pop()
        return symbol

    shares = counts[0] * (TOTAL - 4) // counts.sum() + 1
    shares[0] += TOTAL - shares.sum()
    assert [read(shares) for _ in symbols] == symbols.tolist()
    for size in sizes.tolist():
        assert read([TOTAL // size] * (size - 1) + [TOTAL // size + TOTAL % size]) == size - 1
    assert state == 0


def test_priced_rounding_errs_by_less_than_a_step_and_only_towards_zero():
    layout, flat = random_bands(np.random.default_rng(0), (300, 300), 1, 1)
    values, nearest = quantize(flat, layout), np.rint(flat)
    assert np.abs(values - flat).max() < 1
    assert (np.abs(values) <= np.abs(nearest)).all()
    assert np.count_nonzero(values) < 0.95 * np.count_nonzero(nearest)


@pytest.mark.parametrize("orientation", [0, 1])
def test_stored_shifts_move_the_pairs_that_name_a_unit(orientation):
    rng = np.random.default_rng(0)
    values, shifts = rng.integers(-6, 7, (7, 9)), rng.normal(size=(9, 9, 2))
    shifts[4, 4] = 0
    expected, down, right = np.pad(values, (0, 1)).astype(float), orientation, 1 - orientation
    for y in range(0, 7, 1 + down):
        for x in range(0, 9, 1 + right):
            pair = [y, y + down], [x, x + right]
            if np.abs(expected[pair]).max() <= 4:
                expected[pair] += shifts[tuple(expected[pair].astype(int) + 4)]
    assert np.array_equal(shifted(values, orientation, shifts), expected[:-1, :-1])
