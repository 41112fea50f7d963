"""Matching the names of columns and categories."""

import difflib
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from ..notes import warn

# Text in Arrow's memory, with NaN where missing: what pandas 3 calls "str".
TEXT = pd.StringDtype("pyarrow", np.nan)

_WORD_BREAK = re.compile(
    r"""(?<=[a-z])(?=[A-Z])
    | \.(?!\d) | (?<=[^\W_])\.                          # but not the point of " .5"
    | (?<=[^\W\d_])-(?=[^\W\d_]) | (?<=[A-Z]{2})-(?=\d)  # "HLA-DR" and "IL-6", but not "t-1", "1-5" or "CD4-"
    """,
    re.VERBOSE,
)
_BRACKETED = re.compile(r"[(\[]([^,;()\[\]]*)[)\]]")  # but not an interval
_THREE_NUMBERS = re.compile(r"\d[\W_]+\d+[\W_]+\d")
_COPY_NUMBER = re.compile(r"(\.\d+| \(\d+\))$")


def fold(name: str) -> str:
    """A name without the differences that people do not mean: letter case and padding."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def loosely(name: str) -> str:
    """`fold`, and also without the difference between _ and a blank."""
    return fold(unicodedata.normalize("NFKC", name).replace("_", " "))


def words_of(name: str) -> list[str]:
    """The words of a name in lower case, at least one: customerID has customer and id."""
    return re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()) or [""]


def natural_order(name: str) -> list[str | int]:
    """A key that sorts part.2 before part.10."""
    return [int(run) if place % 2 else run for place, run in enumerate(re.split(r"(\d+)", name))]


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


class Names:
    """A table's column names, among which to find one that a user has typed."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names, self.places = names, {name: place for place, name in enumerate(names)}

    @cached_property
    def _loose_places(self) -> dict[str, list[int]]:
        return _places(map(loosely, self._names))

    def match(self, name: str) -> str | None:
        """The column of this name: exactly, or else in spite of letter case, padding and _ for a blank."""
        if name in self.places:
            return name
        found = [self._names[place] for place in self._loose_places.get(loosely(name), ())]
        if len(found) > 1:
            raise ValueError(f"{name!r} could be the column {found[0]!r} or {found[1]!r}.")
        return found[0] if found else None

    def find(self, name: str) -> str:
        """Like `match`, but an error says which columns there are."""
        if found := self.match(name):
            return found
        close = difflib.get_close_matches(name, self._names, n=1)
        hint = f"Did you mean {close[0]!r}?" if close else f"The columns are {listed(self._names)}."
        raise ValueError(f"There is no column {name!r}. {hint}")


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


def pair_columns(
    wanted: Sequence[str], offered: Sequence[str], tell: Callable[[str], object]
) -> dict[str, str]:
    """The offered name for each wanted one that has any. The closest pairs go first, and none is in two.

    `tell` gets a note on the pairs that differ in more than letter case and padding.
    """
    pairs: dict[str, str] = {}
    known = {*wanted, *offered}
    keys: list[Callable[[str], str]] = [str, fold, loosely, lambda name: _words(name, known)]
    for key in keys:
        if not (absent := [name for name in wanted if name not in pairs]):
            break
        taken = set(pairs.values())
        spare = [name for name in offered if name not in taken]
        theirs = _places(map(key, spare))
        for common, places in _places(map(key, absent)).items():
            name, candidates = absent[places[0]], [spare[place] for place in theirs.get(common, ())]
            if len(candidates) * len(places) > 1:
                raise ValueError(
                    f"It is ambiguous which column is {name!r}; the table has {listed(candidates)}."
                )
            if candidates:
                pairs[name] = candidates[0]
    if odd := {name: match for name, match in pairs.items() if name != match and fold(name) != fold(match)}:
        tell(f"Took {listed(list(odd.values()), 4)} for {listed(list(odd), 4)}.")
    return pairs


def _words(name: str, known: set[str]) -> str:
    """A name with a blank for each break between words. No break is dropped: "Q1 (1)" is not "Q11"."""
    is_copy = (stem := _COPY_NUMBER.sub("", name)) != name and stem in known  # how readers name a duplicate
    if is_copy or _THREE_NUMBERS.search(name):  # "1.5_2" is not "1_5.2"
        return loosely(name)
    return loosely(_BRACKETED.sub(r" \1 ", _WORD_BREAK.sub(" ", name)))


def renaming_advice(name: str, spare: Iterable[str]) -> str:
    """A sentence, after a blank, that points to the spare name most like one that is lacking; or nothing."""
    by_letters = {re.sub(r"[\W_]", "", fold(other)): other for other in spare}
    close = difflib.get_close_matches(re.sub(r"[\W_]", "", fold(name)), by_letters, 1, 0.8)
    return f" If {by_letters[close[0]]!r} is {name!r}, rename it." if close else ""


def match_columns(
    wanted: Sequence[str], offered: Sequence[str], tell: Callable[[str], object] = warn
) -> list[int]:
    """The place of each wanted column. Those that are absent or ambiguous are named in the error."""
    if list(wanted) == list(offered):
        return list(range(len(wanted)))
    pairs = pair_columns(wanted, offered, tell)
    if lacking := [name for name in wanted if name not in pairs]:
        advice = renaming_advice(lacking[0], sorted(set(offered) - set(pairs.values())))
        raise ValueError(
            f"The model needs columns that the table lacks: {listed(lacking)}."
            + (advice or f" It has {listed(offered)}. To do without a column, add it with empty cells.")
        )
    places = _places(offered)
    return [places[pairs[name]][0] for name in wanted]


def free_names(wanted: Iterable[str], others: Iterable[str]) -> list[str]:
    """The wanted names, with `som_` before those that the others have taken."""
    taken, names = set(map(fold, others)), []
    for name in wanted:
        while fold(name) in taken:
            name = f"som_{name}"
        taken.add(fold(name))
        names.append(name)
    return names


def listed(names: Sequence[object], most: int = 8) -> str:
    """Names for a message, quoted so that no character of theirs acts on a terminal."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(repr, names[:most])) + more
