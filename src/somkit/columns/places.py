"""Finding the two columns that say where each row lies on the earth."""

import re
from collections.abc import Sequence
from typing import NamedTuple

# East, north, and whether they are degrees.
_NAMES = [("lon|long|lng|longitude", "lat|latitude", True), ("eastings?", "northings?", False)]


class CoordinatePair(NamedTuple):
    """The places of two columns, and whether they hold degrees."""

    east: int
    north: int
    degrees: bool


def coordinate_pair(names: Sequence[str]) -> CoordinatePair | None:
    """The places of two columns that are named as coordinates, if there are any."""

    def named(words: str) -> int | None:
        word = re.compile(rf"(?:(?<![a-zA-Z])|(?<=[a-z])(?=[A-Z]))(?i:{words})(?![a-z])")
        return next((place for place, name in enumerate(names) if word.search(name)), None)

    for *words, degrees in _NAMES:
        east, north = map(named, words)
        if east is not None and north is not None and east != north:
            return CoordinatePair(east, north, degrees)
    return None
