"""Sound files and arrays, as one channel at a chosen rate."""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..extras import needing
from ..types import FilePath, Singles

MAX_SAMPLES = 400_000_000
LOWEST_RATE, HIGHEST_RATE = 2000, 384_000


class Sound(NamedTuple):
    """Samples, (n,) or (n, channels), and how many there are a second. Floats are full scale at 1."""

    samples: NDArray[np.number]
    rate: int


type SoundLike = FilePath | tuple[ArrayLike, int]


def read_sound(path: FilePath) -> Sound:
    """The samples and the rate of a WAV, FLAC, Ogg or MP3 file, or of any other that libsndfile reads."""
    with needing("speech", "Speech"):
        import soundfile
    with Path(path).open("rb") as file:
        if not file.peek(1):
            raise ValueError(f"{path} is empty.")
        try:
            with soundfile.SoundFile(file) as opened:
                if opened.frames * opened.channels > MAX_SAMPLES:
                    raise ValueError(f"{path} is past the limit of {MAX_SAMPLES:,} samples. Cut it up.")
                # GSM and ADPCM cannot be sought in, so soundfile must be told how much to read.
                return Sound(opened.read(opened.frames, dtype="float32"), opened.samplerate)
        except soundfile.LibsndfileError, TypeError:  # a name in .raw asks for a rate
            raise ValueError(f"{path} is not a sound file (WAV, FLAC, Ogg, MP3), or it is damaged.") from None


def name_of(sound: SoundLike) -> str:
    return str(sound) if isinstance(sound, str | os.PathLike) else "The sound"


def mono(sound: SoundLike, rate: int) -> Singles:
    """A path or a (samples, rate) pair as one channel at `rate`."""
    name = name_of(sound)
    if isinstance(sound, str | os.PathLike):
        sound = read_sound(sound)
    if (
        not isinstance(sound, tuple)
        or len(sound) != 2
        or np.ndim(sound[1])
        or np.ndim(sound[0]) not in (1, 2)
    ):
        raise ValueError("A sound is the path of a file, or a pair (samples, rate).")
    samples, own_rate = _as_floats(np.asarray(sound[0])), sound[1]
    if not LOWEST_RATE <= own_rate <= HIGHEST_RATE:
        raise ValueError(f"{name} has a rate of {own_rate} Hz, outside {LOWEST_RATE:,} to {HIGHEST_RATE:,}.")
    if not samples.size:
        raise ValueError(f"{name} has no samples.")
    if not np.isfinite(samples).all():
        raise ValueError(f"{name} holds NaN or infinity.")
    if samples.ndim == 2:
        if samples.shape[1] > len(samples):
            raise ValueError(f"{name} has shape {samples.shape}; it must be (samples, channels).")
        # NumPy reduces an array of few columns ten times slower than its columns one by one.
        powers, mixed = np.array([channel.var() for channel in samples.T]), sum(samples.T) / samples.shape[1]
        # Channels of opposite polarity would cancel.
        samples = mixed if mixed.var() >= 0.1 * powers.max() else samples[:, powers.argmax()]
    samples = samples - samples.mean()
    if own_rate == rate:
        return samples
    from scipy.signal import resample_poly  # half a second to import

    return resample_poly(samples, rate, round(own_rate))


def _as_floats(samples: NDArray[np.number]) -> Singles:
    if samples.dtype.kind not in "fiu":
        raise ValueError(f"Samples must be numbers, not {samples.dtype}.")
    if samples.dtype.kind == "f":
        return samples.astype(np.float32, copy=False)
    # Python's own whole numbers arrive as int64, and mean 16 bits.
    bits = 16 if samples.itemsize == 8 else 8 * samples.itemsize
    return samples.astype(np.float32) / 2 ** (bits - 1)
