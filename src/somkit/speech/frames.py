"""Sound as a row of spectral features every hundredth of a second."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.fft import dct, rfft
from scipy.ndimage import correlate1d

from ..extras import needing
from ..types import Floats, Mask, Singles
from .sound import SoundLike, mono, name_of

FRAMES_PER_SECOND = 100
N_CEPSTRA = 13
NAMES = [f"{kind}{number}" for kind in ("c", "delta") for number in range(N_CEPSTRA)]

_WINDOW_SECONDS = 0.025
_DECIBELS = 10 / np.log(10)
# Spectra end this far below their peak, so that a quiet room and digital zeros look alike.
_RANGE_DB = 50
_WORD_DB = 30
_FAINTEST_PEAK = 2e-4  # a few steps of 16-bit sound


@dataclass(frozen=True)
class Frames:
    """Frame ``i`` stands for the time from ``i / 100`` to ``(i + 1) / 100`` seconds.

    Attributes
    ----------
    cepstra : (n, 13) mel-frequency cepstral coefficients, which do not depend on the recording's level
    levels : each frame's energy in decibels, 0 for the loudest
    silent : whether the whole sound is silence or steady hiss
    """

    cepstra: Floats
    levels: Floats
    silent: bool

    def __len__(self) -> int:
        return len(self.levels)

    @property
    def quiet(self) -> Mask:
        return (self.levels < -_RANGE_DB) | self.silent

    @cached_property
    def spoken(self) -> slice:
        """From the first to the last frame that stands out from the background."""
        threshold = np.clip(np.quantile(self.levels, 0.1) + 3, -_WORD_DB, -20)
        loud = np.flatnonzero(self.levels > threshold)
        return slice(loud[0], loud[-1] + 1)

    def rows(self, centering: float = 0) -> Floats:
        """The cepstra, less `centering` times their mean while something is said, and their slopes."""
        slopes = correlate1d(self.cepstra, np.arange(-2, 3) / 10, axis=0, mode="nearest")
        centred = self.cepstra - centering * self.cepstra[self.spoken].mean(axis=0)
        return np.hstack([centred, slopes])

    def features(self, centering: float = 0) -> pd.DataFrame:
        """The `rows`, with the names of their columns."""
        return pd.DataFrame(self.rows(centering), columns=NAMES)


def analyze(sound: SoundLike, rate: int = 8000) -> Frames:
    """Describe a sound every 10 ms by its mel-frequency cepstrum (Davis and Mermelstein 1980).

    Parameters
    ----------
    sound : the path of a file, or a pair (samples, rate)
    rate : the sound is first brought to this rate, so only frequencies below half of it count
    """
    samples = mono(sound, rate)
    if len(samples) < _WINDOW_SECONDS * rate:
        raise ValueError(f"{name_of(sound)} lasts {1000 * len(samples) / rate:.0f} ms, too short for speech.")
    peak = np.abs(samples).max()
    energies = _log_energies(samples * (30_000 / max(peak, _FAINTEST_PEAK)), rate)
    levels, bands = _DECIBELS * (energies[:, 0] - energies[:, 0].max()), energies[:, 1:]
    bands = _DECIBELS * np.logaddexp(bands - bands.max(), -_RANGE_DB / _DECIBELS)
    silent = peak < _FAINTEST_PEAK or (np.quantile(levels, 0.1) > -6 and _is_hiss(samples))
    return Frames(dct(bands, norm="ortho")[:, :N_CEPSTRA].copy(), levels, bool(silent))


def _log_energies(samples: Singles, rate: int) -> Floats:
    """For each frame its whole energy, then that of each mel band."""
    with needing("speech", "Speech"):
        import kaldi_native_fbank as kaldi
    options = kaldi.FbankOptions()
    options.use_energy = True
    options.frame_opts.samp_freq, options.frame_opts.dither, options.frame_opts.snip_edges = rate, 0, False
    # The top of the band is left out, since resampling weakens it.
    options.mel_opts.num_bins, options.mel_opts.low_freq, options.mel_opts.high_freq = 24, 60, 0.475 * rate
    bank = kaldi.OnlineFbank(options)
    for start in range(0, len(samples), 10 * rate):
        bank.accept_waveform(rate, samples[start : start + 10 * rate].tolist())
    bank.input_finished()
    return np.array([bank.get_frame(frame) for frame in range(bank.num_frames_ready)], np.float64)


def _is_hiss(samples: Singles) -> bool:
    """Whether the mean spectrum is flat, as that of no voice is."""
    chunks = samples[: len(samples) // 64 * 64].reshape(-1, 64)
    power = np.square(np.abs(rfft(chunks * np.hanning(64)))).mean(axis=0)[1:-3] + 1e-30
    return bool(np.exp(np.log(power).mean()) > 0.7 * power.mean())
