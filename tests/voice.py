"""A small synthetic voice: vowels from their formants, and hiss for an s."""

import numpy as np

FORMANTS = {"a": (730, 1090, 2440), "i": (270, 2290, 3010), "u": (300, 870, 2240), "e": (530, 1840, 2480)}


def say(phones, seed=0, rate=16_000):
    """The sound of these phones, of which "_" is a pause, and their (start, end, phone)."""
    rng = np.random.default_rng(seed)
    pitch, tract = rng.uniform(100, 160), rng.uniform(0.96, 1.04)
    edges = np.r_[0, rng.uniform(0.12, 0.25, len(phones)).cumsum().round(2)]
    pieces = []
    for phone, seconds in zip(phones, np.diff(edges), strict=True):
        time = np.arange(round(seconds * rate)) / rate
        if phone in FORMANTS:
            tones = np.arange(pitch, 3900, pitch)
            gains = sum(1 / (1 + ((tones - tract * formant) / 80) ** 2) for formant in FORMANTS[phone])
        else:
            tones, gains = np.linspace(2800, 3900, 80), np.full(80, 0.05 * (phone == "s"))
        pieces.append(np.sin(2 * np.pi * (time[:, None] * tones + rng.random(len(tones)))) @ gains / 10)
    timed = [
        (*span, phone) for *span, phone in zip(edges[:-1], edges[1:], phones, strict=True) if phone != "_"
    ]
    return (np.concatenate(pieces), rate), timed
