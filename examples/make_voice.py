"""Write recordings of a synthetic voice that knows six vowels. It needs somkit[speech].

talk.wav has the vowels in random order, and talk_phones.csv their times. new.wav says "uw aa eh iy".
words/ has six takes each of five words that consist of vowels alone, and words.csv lists them.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
from scipy.signal import lfilter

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
WORDS = {"eye": "aa iy", "ow": "aa uw", "we": "uw iy", "air": "eh er", "ear": "iy er"}
rng = np.random.default_rng(0)


def vowel(phone):
    """A buzz through three resonances, with a pitch and a length of its own."""
    wave = (np.arange(rng.integers(1800, 3600)) % rng.integers(100, 170) == 0).astype(float)
    for formant in VOWELS[phone] * rng.normal(1, 0.03, 3):
        wave = lfilter([1], [1, -1.96 * np.cos(2 * np.pi * formant / RATE), 0.98**2], wave)
    return 0.1 * wave / wave.std() + rng.normal(0, 0.001, len(wave))


def record(path, phones):
    """Write the sound, and return the table of its phones."""
    waves = [vowel(phone) for phone in phones]
    soundfile.write(path, np.concatenate(waves), RATE)
    times = np.cumsum([0, *map(len, waves)]) / RATE
    return pd.DataFrame({"start": times[:-1], "end": times[1:], "phone": phones})


record("talk.wav", rng.permutation(12 * list(VOWELS))).to_csv("talk_phones.csv", index=False)
record("new.wav", ["uw", "aa", "eh", "iy"])

Path("words").mkdir(exist_ok=True)
takes = pd.DataFrame(
    [(f"words/{word}{n}.wav", word, "train" if n < 5 else "test") for word in WORDS for n in range(1, 7)],
    columns=["file", "word", "split"],
)
for file, word, _ in takes.values:
    record(file, WORDS[word].split())
takes.to_csv("words.csv", index=False)
