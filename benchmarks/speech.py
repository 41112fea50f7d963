"""The phonetic map on real speech: python benchmarks/speech.py FOLDER [--test]

FOLDER holds speech/labels.csv (spoken digits) and one utterance of CMU ARCTIC with its timed phones.
Without --test only the training split is read, as it was when the defaults were chosen.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import resample_poly

from somkit import SOM
from somkit.speech import PhoneticMap, read_sound
from somkit.speech.phones import frame_labels


def unchanged(sound):
    return sound


def noisy(sound):
    """With a second of quiet around it, and white noise 25 dB below the speech."""
    padded = np.pad(sound.samples, sound.rate // 2)
    return np.random.default_rng(0).normal(padded, sound.samples.std() * 10 ** (-25 / 20)), sound.rate


def faint_stereo(sound):
    return resample_poly(sound.samples, 44_100, sound.rate)[:, None] * [0.3, 0.1], 44_100


def n_right(model, rows, change=unchanged):
    return sum(model.recognize(change(read_sound(row.file))) == row.digit for row in rows.itertuples())


def cross_validate(rows, column):
    right = 0
    for _, held in rows.groupby(column):
        rest = rows.drop(held.index)
        right += n_right(PhoneticMap().fit(rest.file, rest.digit), held)
    print(f"training split, one {column} held out at a time: {right} of {len(rows)}")


def score_test_split(train, test):
    started = time.perf_counter()
    model = PhoneticMap().fit(train.file, train.digit)
    print(f"training on {len(train)} files: {time.perf_counter() - started:.2f} s")
    for change in unchanged, faint_stereo, noisy:
        started = time.perf_counter()
        right = n_right(model, test, change)
        each = 1000 * (time.perf_counter() - started) / len(test)
        print(f"test split, {change.__name__}: {right} of {len(test)}, {each:.1f} ms a file")
    untrained = (PhoneticMap(SOM(init="sample", n_epochs=0, random_state=seed)) for seed in range(3))
    print(
        "test split, untrained maps:", *(n_right(one.fit(train.file, train.digit), test) for one in untrained)
    )


def score_phones(folder):
    """One utterance can only show that its phones are found again in altered copies of it."""
    sound, timed = read_sound(folder / "arctic_a0009.wav"), pd.read_csv(folder / "arctic_a0009_phones.csv")
    model = PhoneticMap().fit([sound], phones=[timed])
    for change, delay in (unchanged, 0), (faint_stereo, 0), (noisy, 50):
        found = model.transcribe(change(sound))
        n_frames = round(100 * found.end.max())
        heard = frame_labels(found, n_frames)[delay : n_frames - delay]
        truth = frame_labels(timed, len(heard))
        print(f"phones, {change.__name__}: {(heard == truth)[pd.notna(truth)].mean():.1%} of frames")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--test", action="store_true")
    options = parser.parse_args()
    folder = options.folder / "speech"
    listing = pd.read_csv(folder / "labels.csv").assign(
        file=lambda rows: [folder / name for name in rows.file]
    )
    train = listing.query("split == 'train'")
    cross_validate(train, "take")
    cross_validate(train, "speaker")
    score_phones(folder)
    if options.test:
        score_test_split(train, listing.query("split == 'test'"))
