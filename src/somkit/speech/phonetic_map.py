"""A map trained on sound."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from .. import checks, progress
from ..estimators.predictors import SOMClassifier
from ..estimators.som import SOM
from ..types import Indices
from .frames import FRAMES_PER_SECOND, NAMES, Frames, analyze
from .phones import SILENCE, TimedPhones, frame_labels, likeliest_run, segments
from .sound import SoundLike, name_of
from .words import Vocabulary, Word, word_span

if TYPE_CHECKING:
    from matplotlib.axes import Axes


RATES = range(4000, 48_001, 100)
# A word's mean spectrum is partly the speaker's and the microphone's, and partly the word's own.
_WORD_CENTERING = 0.5


class PhoneticMap(BaseEstimator):
    """Kohonen's phonetic map: each unit is a short sound, and an utterance is a path over the units.

    It transcribes speech into phones, as in "The 'neural' phonetic typewriter" (Kohonen 1988), and recognises
    words by dynamic time warping (Sakoe and Chiba 1978). A sound is the path of a file or a pair
    (samples, rate), at any rate and with any number of channels.

    Parameters
    ----------
    som : SOM or None
        The map to train; None is ``SOM(random_state=0)``.
    rate : int
        Every sound is brought to this rate. At 8000 telephone and studio recordings look alike;
        16000 tells fricatives apart better, if every sound has at least that rate.

    Attributes
    ----------
    som_ : SOM
    predictor_ : SOMClassifier or None
        The phones of the units, if any were given.
    vocabulary_ : the trajectory of each example of a word, or None
    """

    def __init__(self, som: SOM | None = None, *, rate: int = 8000) -> None:
        self.som = som
        self.rate = rate

    def fit(
        self,
        sounds: Iterable[SoundLike],
        words: Iterable[Word | None] | None = None,
        *,
        phones: Iterable[TimedPhones | None] | None = None,
    ) -> Self:
        """Train the map on a list of sounds.

        Parameters
        ----------
        words : what each sound says, or None for one whose word is unknown
        phones : for each sound None, (start, end, phone) triples in seconds, or a table of them or its path
        """
        check_rate(self.rate)
        if isinstance(sounds, str | os.PathLike) or not (sounds := list(sounds)):
            raise ValueError("Give a list of one or more sounds.")
        said = [_as_word(word) for word in _one_each(words, sounds, "words")]
        timed = _one_each(phones, sounds, "phones")
        analyzed = [self._training_frames(sounds, number) for number in range(len(sounds))]
        labels = [frame_labels(own, len(frames)) for own, frames in zip(timed, analyzed, strict=True)]
        has_phones, has_words = any(pd.notna(own).any() for own in labels), any(w is not None for w in said)
        if (phones is not None and not has_phones) or (words is not None and not has_words):
            raise ValueError("No sound has a label: the words or the phones that were given are all empty.")
        centering = _WORD_CENTERING if has_words and not has_phones else 0.0

        parts, examples = [], []
        for sound, frames, word, own in zip(sounds, analyzed, said, labels, strict=True):
            rows = frames.rows(centering)
            span = frames.spoken if word is None else word_span(frames, name_of(sound))
            used = slice(None) if pd.notna(own).any() else span
            parts.append((rows[used], own[used], frames.quiet[used]))
            if word is not None:
                examples.append((word, rows[span]))
        rows, phone, quiet = map(np.concatenate, zip(*parts, strict=True))
        table = pd.DataFrame(rows, columns=NAMES, copy=False)

        som = SOM(random_state=0) if self.som is None else clone(self.som)
        predictor = SOMClassifier(som).fit(table, pd.Series(phone, name="phone")) if has_phones else None
        som = som.fit(table) if predictor is None else predictor.som_
        vocabulary = None
        if examples:
            known, rows_of_words = zip(*examples, strict=True)
            bounds = np.cumsum([0, *map(len, rows_of_words)])
            vocabulary = Vocabulary(list(known), som.predict(np.vstack(rows_of_words)), bounds)
        return self.set_fitted(som, predictor, vocabulary, centering, bool(pd.notna(phone[quiet]).any()))

    def features(self, sound: SoundLike) -> pd.DataFrame:
        """The rows that the map sees, one every 10 ms; `somkit.metrics` and `somkit.plot` take them."""
        return self._frames(sound).features(self.centering_)

    def trajectory(self, sound: SoundLike) -> Indices:
        """The winner of each frame of 10 ms; -1 for a silent frame."""
        frames = self._frames(sound)
        return np.where(frames.quiet, -1, self.som_.predict(frames.rows(self.centering_)))

    def transcribe(self, sound: SoundLike) -> pd.DataFrame:
        """The phones, with `start` and `end` in seconds. A silent sound is one "sil"."""
        frames = self._frames(sound)
        if self.predictor_ is None:
            raise ValueError("This map knows no phones. Train it with timed phone labels.")
        probabilities = self.predictor_.predict_proba(frames.rows(self.centering_))
        # Where the labels gave quiet frames a name, such as that of a stop, the map is trusted with them.
        quiet = frames.quiet[:, None] & (frames.silent or not self.names_silence_)
        run = likeliest_run(np.hstack([probabilities * ~quiet, quiet]))
        return segments(np.array([*self.predictor_.classes_.tolist(), SILENCE], object)[run])

    def word_distances(self, sound: SoundLike) -> pd.Series:
        """How far the sound is from each known word, nearest first; empty for silence."""
        frames = self._frames(sound)
        if self.vocabulary_ is None:
            raise ValueError("This map knows no words. Train it with a label for each sound.")
        if frames.silent:
            return pd.Series(name="distance", dtype=float).rename_axis("word")
        rows = frames.rows(self.centering_)[word_span(frames, name_of(sound))]
        return self.vocabulary_.distances(self.som_, rows)

    def recognize(self, sound: SoundLike) -> Word | None:
        """The known word that is nearest to the sound; None for silence."""
        return next(iter(self.word_distances(sound).index), None)

    def plot(
        self,
        sound: SoundLike | None = None,
        *,
        start: float = 0,
        end: float = np.inf,
        ax: Axes | None = None,
    ) -> Axes:
        """Draw the units' phones, or without any the U-matrix, and over it the trajectory of `sound`.

        `start` and `end`, in seconds, pick a part of it: a whole sentence makes a tangle.
        """
        from .. import plot

        check_is_fitted(self)
        units = np.empty(0, np.intp) if sound is None else self.trajectory(sound)
        times = (np.arange(len(units)) + 0.5) / FRAMES_PER_SECOND
        shown = (times >= start) & (times < end)
        if len(units) and not shown.any():
            raise ValueError(
                f"The sound lasts {times[-1]:.2f} s, so it has nothing from {start:g} to {end:g}."
            )
        if self.predictor_ is None:
            ax = plot.u_matrix(self.som_, ax=ax)
        else:
            ax = plot.predictions(self.predictor_, ax=ax)
        if sound is None:
            return ax
        seconds = pd.Series(times[shown], name="seconds")
        return plot.trajectory(self.som_, units=units[shown], times=seconds, smooth=1, ax=ax)

    def _frames(self, sound: SoundLike) -> Frames:
        check_is_fitted(self)
        return analyze(sound, self.rate_)

    def _training_frames(self, sounds: list[SoundLike], number: int) -> Frames:
        frames = analyze(sounds[number], self.rate)
        if frames.silent:
            raise ValueError(f"{name_of(sounds[number])} (number {number + 1}) is silent. Leave it out.")
        progress.report("Reading sounds", number + 1, len(sounds))
        return frames

    def set_fitted(
        self,
        som: SOM,
        predictor: SOMClassifier | None,
        vocabulary: Vocabulary | None,
        centering: float,
        names_silence: bool,
    ) -> Self:
        """Set every fitted attribute at once, after `fit` or from a file."""
        self.som_, self.predictor_, self.vocabulary_ = som, predictor, vocabulary
        self.rate_, self.centering_, self.names_silence_ = self.rate, centering, names_silence
        if predictor is not None:
            som.features_ = replace(som.features_, roles={"label": "phone"})
        return self


def check_rate(rate: object) -> None:
    if checks.whole_number("rate", rate, RATES.start) not in RATES:
        raise ValueError(f"rate must be a multiple of 100 up to {RATES[-1]:,}, not {rate}.")


def _one_each[T](labels: Iterable[T] | None, sounds: list[SoundLike], name: str) -> Sequence[T | None]:
    if labels is None:
        return [None] * len(sounds)
    if isinstance(labels, str | os.PathLike) or hasattr(labels, "columns"):
        raise ValueError(f"{name} must be a list, with one entry for each sound.")
    if len(labels := list(labels)) != len(sounds):
        raise ValueError(f"There are {len(sounds):,} sounds, but {name} has {len(labels):,} entries.")
    return labels


def _as_word(word: object) -> Word | None:
    word = word.item() if isinstance(word, np.generic) else word
    if pd.api.types.is_scalar(word) and pd.isna(word):
        return None
    if not isinstance(word, str | int | float):
        raise ValueError(f"A word is text or a number, not {word!r}. Timed labels go in `phones`.")
    return word
