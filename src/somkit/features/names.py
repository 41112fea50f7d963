"""Matching the names of columns and categories."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

# Not signs such as + and %, nor what stands between digits: those tell columns apart.
_WORD_BREAKS = re.compile(r"(?<!\d)[\s_.]+|[\s_.]+(?!\d)|[()\[\]]|(?<=[^\W\d])-(?=[^\W\d])")


def fold(name: str) -> str:
    """A name without the differences that people do not mean: letter case and padding."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def find(wanted: Sequence[str], offered: Sequence[str]) -> list[list[int]]:
    """For each wanted name, where it stands among the offered: exactly or, failing that, folded."""
    exact = _places(offered)
    folded = {} if all(name in exact for name in wanted) else _places(map(fold, offered))
    return [exact.get(name) or folded.get(fold(name), []) for name in wanted]


def _places(names: Iterable[str]) -> dict[str, list[int]]:
    places: dict[str, list[int]] = {}
    for place, name in enumerate(names):
        places.setdefault(name, []).append(place)
    return places


def rejoined(wanted: Sequence[str], offered: Sequence[str]) -> dict[str, str]:
    """The one offered name, where there is one, that has a wanted name's words joined in another way."""
    ours, theirs = (
        _places(_WORD_BREAKS.sub("", fold(name)) for name in names) for names in (wanted, offered)
    )
    return {
        wanted[places[0]]: offered[theirs[key][0]]
        for key, places in ours.items()
        if len(places) == len(theirs.get(key, ())) == 1
    }


def spelled_as(labels: list[str], classes: list[str]) -> list[str]:
    """Each label as the one class that it equals, if need be in another letter case or as a number."""
    numbers, known = (pd.to_numeric(np.array(texts, object), errors="coerce") for texts in (labels, classes))
    # Long codes that differ can round to one float.
    numbers = np.where(np.abs(numbers) < 1e15, numbers, np.nan)
    spelled = []
    for label, number, found in zip(labels, numbers, find(labels, classes), strict=True):
        places = found or np.flatnonzero(known == number).tolist()
        spelled.append(classes[places[0]] if len(places) == 1 else label)
    return spelled


def match_columns(wanted: Sequence[str], offered: Sequence[str]) -> list[int]:
    """The place of each wanted column. Those that are absent or ambiguous are named in the error."""
    if list(wanted) == list(offered):
        return list(range(len(wanted)))
    spoken_for = set(wanted)
    # A column that is one feature's exact match cannot also stand in for another.
    matches = [
        [place for place in places if offered[place] == name or offered[place] not in spoken_for]
        for name, places in zip(wanted, find(wanted, offered), strict=True)
    ]
    if absent := [name for name, places in zip(wanted, matches, strict=True) if not places]:
        used = {place for places in matches for place in places}
        pairs = rejoined(absent, [name for place, name in enumerate(offered) if place not in used])
        if lacking := [name for name in absent if name not in pairs]:
            raise ValueError(f"The map needs columns that the table lacks: {listed(lacking)}.")
        matches = [
            places or [offered.index(pairs[name])] for name, places in zip(wanted, matches, strict=True)
        ]
    taken: set[int] = set()
    for name, places in zip(wanted, matches, strict=True):
        if len(places) > 1 or places[0] in taken:
            candidates = listed([offered[place] for place in places])
            raise ValueError(f"It is ambiguous which column is {name!r}; the table has {candidates}.")
        taken.add(places[0])
    return [places[0] for places in matches]


def listed(names: Sequence[str], most: int = 8) -> str:
    """Names for a message, quoted so that no character of theirs acts on a terminal."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(repr, names[:most])) + more
