import numpy as np
import pytest

from somkit.image.ranges import TOTAL, Reader, Writer
from somkit.image.wavelet import maps, transform
from somkit.image.wavelet.entropy import code_values
from somkit.image.wavelet.layout import Layout


def random_bands(rng, shape, n_planes, scale):
    layout = Layout(transform.band_shapes(*shape), n_planes)
    flat = np.zeros(layout.size, np.float32)
    for band in layout.bands:
        band.of(flat)[:] = rng.laplace(size=(band.height, band.width)) * scale * rng.random(band.width) ** 3
    return layout, flat


@pytest.mark.parametrize("seed", range(12))
def test_the_transform_is_undone_and_adds_no_coefficients(seed, monkeypatch):
    monkeypatch.setattr(transform, "_STRIP_PIXELS", 1)
    rng = np.random.default_rng(seed)
    pixels = rng.integers(0, 256, (*rng.integers(1, rng.choice([8, 150], 2)), 3), np.uint8)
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


def test_training_moves_the_units_to_a_lower_error_and_keeps_their_order():
    layout, flat = random_bands(np.random.default_rng(0), (300, 300), 1, 3)
    winners = maps.quantize(flat, layout, None)
    band = layout.bands[-1]

    def error(codebook):
        restored = np.zeros((band.height, band.width), np.float32)
        maps.look_up(winners.values.astype(np.int32), band, maps.partner(band), codebook, 1.0, restored)
        return np.mean((restored - band.of(flat)) ** 2)

    assert error(winners.codebook(2)) < error(maps.LATTICE) < 1 / 12
    sheet = winners.codebook(2).reshape(maps.SIDE, maps.SIDE, 2)
    assert np.diff(sheet[..., 0], axis=0).min() > 0
    assert np.diff(sheet[..., 1], axis=1).min() > 0
