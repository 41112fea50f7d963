"""A phoneme map, trained on a synthetic voice, reads a new utterance and draws its path.

With recordings, give `fit` their paths, and for `phones` the paths of tables of start, end and phone.
"""

import numpy as np
from scipy.signal import lfilter

from somkit import plot
from somkit.speech import PhoneticMap

RATE = 16_000
# Peterson and Barney's mean formants for men, in hertz.
VOWELS = {
    "iy": (270, 2290, 3010),
    "eh": (530, 1840, 2480),
    "ae": (660, 1720, 2410),
    "aa": (730, 1090, 2440),
    "uw": (300, 870, 2240),
    "er": (490, 1350, 1690),
}
rng = np.random.default_rng(0)


def speak(phones):
    """A buzz through three resonances for each vowel, and the (start, end, phone) of each."""
    period, pieces, timed, start = rng.integers(100, 170), [], [], 0.0
    for phone in phones:
        wave = (np.arange(rng.integers(1800, 3600)) % period == 0).astype(float)
        for formant in VOWELS[phone] * rng.normal(1, 0.03, 3):
            wave = lfilter([1], [1, -1.96 * np.cos(2 * np.pi * formant / RATE), 0.98**2], wave)
        pieces.append(0.1 * wave / wave.std() + rng.normal(0, 0.001, len(wave)))
        timed.append((start, start := start + len(wave) / RATE, phone))
    return (np.concatenate(pieces), RATE), timed


sounds, phones = zip(*(speak(rng.permutation(list(VOWELS))) for _ in range(12)), strict=True)
model = PhoneticMap().fit(sounds, phones=phones)

said = ["uw", "aa", "eh", "iy"]
utterance, _ = speak(said)
print("Said:", *said)
print(model.transcribe(utterance).to_string(index=False))
plot.save(model.plot(utterance), "phoneme_map.png")
print("Saved phoneme_map.png")
