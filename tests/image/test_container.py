import struct
import tracemalloc
import zlib
from dataclasses import replace

import numpy as np
import pytest

from somkit import image
from somkit.image.container import Container


@pytest.fixture(scope="module", params=["wavelet", "blocks"])
def data(request, scene):
    return image.compress(scene(40, 50, 4), 40, method=request.param)


@pytest.fixture
def memory_cap(data):
    image.decompress(data)  # loading the kernels is not the parser's doing
    tracemalloc.start()
    yield
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200e6


def signed(content):
    return bytes(content) + struct.pack("<I", zlib.crc32(content))


def test_every_truncation_and_every_changed_byte_is_noticed(data):
    for place in range(len(data)):
        for broken in (
            data[:place],
            data[:place] + bytes([data[place] ^ 1 << place % 8]) + data[place + 1 :],
        ):
            with pytest.raises(ValueError, match=r"damaged|not \.somz"):
                image.decompress(broken)


def test_fuzzed_files_with_right_checksums_give_an_error_or_a_picture(data):
    rng, n_refused = np.random.default_rng(7), 0
    for _ in range(400):
        content = bytearray(data[:-4])
        place = int(rng.integers(4, rng.choice([40, len(content)])))
        length = int(rng.choice([1, 1, 4, 30]))
        content[place : place + length] = rng.bytes(int(rng.choice([length, length, length, 0])))
        try:
            result = image.decompress(signed(content))
        except ValueError as error:
            n_refused += 1
            assert any(words in str(error) for words in ("damaged", "version", "limit", "no pixels"))
        else:
            assert result.size == struct.unpack_from("<HH", content, 7)
    assert n_refused > 300


def test_random_streams_are_refused(data):
    rng, file = np.random.default_rng(0), Container.from_bytes(data, 10**6)
    for stream in [b"", b"\xff" * 4000, b"\0" * 400, *(rng.bytes(4 * n) for n in rng.integers(1, 999, 100))]:
        with pytest.raises(ValueError, match="damaged"):
            image.decompress(replace(file, body=[*file.body[:-1], stream]).to_bytes())


@pytest.mark.parametrize("size", [(65535, 65535), (0, 5), (11000, 11000), (1400, 1400), (65535, 30)])
def test_a_false_size_costs_little_memory(data, memory_cap, size):
    with pytest.raises(ValueError, match=r"limit|no pixels|damaged"):
        image.decompress(signed(data[:7] + struct.pack("<HH", *size) + data[11:-4]))


def test_a_false_size_with_enough_stripes_costs_little_memory(data, memory_cap):
    file = Container.from_bytes(data, 10**6)
    with pytest.raises(ValueError, match="damaged"):
        image.decompress(
            replace(file, width=11000, height=11000, body=file.body + file.body[-1:] * 57).to_bytes()
        )


@pytest.mark.parametrize("section", ["profile", "alpha"])
def test_a_section_that_inflates_without_end_is_refused(data, memory_cap, section):
    deflater = zlib.compressobj()
    start, megabyte = (
        deflater.compress(bytes(1 << 20)) + deflater.flush(zlib.Z_FULL_FLUSH) for _ in range(2)
    )
    with pytest.raises(ValueError, match="wrong length"):
        image.decompress(
            replace(Container.from_bytes(data, 10**6), **{section: start + megabyte * 999}).to_bytes()
        )


def test_other_things_are_named(data):
    with pytest.raises(ValueError, match="version 2"):
        image.decompress(signed(data[:4] + b"\2" + data[5:-4]))
    with pytest.raises(ValueError, match="limit of 1,000 pixels"):
        image.decompress(data, max_pixels=1000)
    with pytest.raises(TypeError, match="bytes"):
        image.decompress("picture.somz")
