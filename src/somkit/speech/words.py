"""Words as trajectories, and how far an utterance is from each."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from ..engine.block_space import BlockSpace
from ..estimators.som import SOM
from ..types import Floats, Indices
from .alignment import warp
from .frames import FRAMES_PER_SECOND, Frames

Word = str | int | float

MAX_SECONDS = 30


@dataclass(frozen=True)
class Vocabulary:
    """Example ``i`` says ``words[i]``, and its trajectory is ``units[bounds[i]:bounds[i + 1]]``."""

    words: list[Word]
    units: Indices
    bounds: Indices

    def distances(self, som: SOM, features: Floats) -> pd.Series:
        """The mean distance from the frames to the nearest trajectory of each word, nearest first."""
        rows, space, units = som.rows(features).all_rows(), som.space_, som.search_.units
        if isinstance(space, BlockSpace):
            table = space.pairwise(space.normalize(rows), units).T.copy()
        else:
            table = cdist(
                units * space.scale, rows * space.scale, space.metric.replace("manhattan", "cityblock")
            )
        totals = np.empty(len(self.words))
        warp(table, self.units, self.bounds, np.empty(len(features)), totals)
        by_word = pd.Series(totals, name="distance").groupby(np.array(self.words, object), sort=False).min()
        return by_word.sort_values(kind="stable").rename_axis("word")


def word_span(frames: Frames, name: str) -> slice:
    """The frames of the word, without the quiet before and after it."""
    span = frames.spoken
    if (seconds := (span.stop - span.start) / FRAMES_PER_SECOND) > MAX_SECONDS:
        raise ValueError(
            f"{name} has {seconds:.0f} s of sound, past the limit of {MAX_SECONDS} s for a word."
        )
    return span
