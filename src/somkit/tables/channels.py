"""What the channels of a cytometer measure, and what they are called across the files of one study."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np

from ..columns.schema import FLUORESCENCE, MASS
from ..columns.transforms import LARGEST_TRANSFORMED
from ..types import Rows

# How FlowJo and flowWorkspace rename a detector once they have compensated it.
_COMPENSATED = re.compile(r"(?i)(?:FJ)?Comp[-_.](.+)|<(.+)>")
_MASS_DETECTOR = re.compile(r"\d\)?D[di]$|(?i:^(event|cell).?length$)")
_MASS_CYTOMETER = re.compile(r"(?i)cytof|helios|dvs")
_NO_MARKERS = {
    "date or time": r"time|hdr-t|t[lm]sw",
    "scatter": r"(.*[\W_])?([vb]?[fsb]sc\d*|[fs]s|lightloss)([\W_].*)?|.*scatter.*",
    "event length": r"(event|cell).?length",
    "Gaussian discrimination": r"center|offset|width|residual|amplitude",
    "not a measurement": (
        r"(event|cell|file|sample|original)s?[\W_]*(#|id|no|num|number|index|info|count|scattered)?|label"
        r"|(bc_separation|mahalanobis|bead)_?dist|(flowsom|.*t-?sne|umap).*|data set"
        r"|(som_)*(unit|row|column|distance|cluster|firmness|novelty|probability)"
    ),
}


@dataclass(frozen=True)
class Panel:
    """The channels of an FCS file by their columns' names, and their compensation.

    A matrix is a text, as the keyword $SPILLOVER has it.
    """

    detectors: dict[str, str]
    kinds: dict[str, str]  # `FLUORESCENCE`, `MASS`, or why the channel is no feature
    applied: str | None = None  # the matrix that the values have been compensated by
    asked: str | None = None  # the option `compensate`

    @property
    def measured(self) -> dict[str, str]:
        """The kind of each channel that is a feature."""
        return {name: kind for name, kind in self.kinds.items() if kind in (FLUORESCENCE, MASS)}

    @property
    def left_out(self) -> dict[str, str]:
        """Why each other channel is none."""
        return {name: kind for name, kind in self.kinds.items() if kind not in (FLUORESCENCE, MASS)}

    def to_attrs(self) -> dict[str, str]:
        """For a frame's `attrs`, as one text, since pandas copies those at every step."""
        return {"fcs": json.dumps(asdict(self))}

    @classmethod
    def from_attrs(cls, frame: object) -> Self | None:
        text = getattr(frame, "attrs", {}).get("fcs")
        return cls(**json.loads(text)) if text else None


def plain_detector(detector: str) -> str:
    """A detector's name without the mark of having been compensated."""
    return (match[1] or match[2]) if (match := _COMPENSATED.fullmatch(detector)) else detector


def kinds_of(detectors: Sequence[str], cytometer: str) -> list[str]:
    """What each channel measures, or why it is no feature, by the names that the instruments give."""
    is_mass = _MASS_CYTOMETER.search(cytometer) or any(map(_MASS_DETECTOR.search, detectors))
    plain = list(map(plain_detector, detectors))

    def kind(detector: str, stem: str) -> str:
        for reason, pattern in _NO_MARKERS.items():
            if re.fullmatch(pattern, stem, re.IGNORECASE):
                return reason
        if stem[-2:] in ("-H", "-W") and f"{stem[:-2]}-A" in plain:
            return "pulse height or width"
        if detector == stem and plain.count(stem) > 1:
            return "has a compensated copy"
        return MASS if is_mass else FLUORESCENCE

    return list(map(kind, detectors, plain, strict=False))


def names_of(detectors: Sequence[str], markers: Sequence[str], known: Mapping[str, str]) -> list[str]:
    """A channel's marker, or else its detector.

    `known` has the detector of each column of a model or of other files. A channel takes the name that its
    detector has there, unless the two name different markers.
    """
    stems = list(map(plain_detector, detectors))
    raw_copies = [stems.count(stem) > 1 and stem == own for stem, own in zip(stems, detectors, strict=True)]
    markers = ["" if is_copy else marker for marker, is_copy in zip(markers, raw_copies, strict=True)]
    pairs = list(zip(detectors, markers, strict=True))
    names = [marker if marker and markers.count(marker) == 1 else detector for detector, marker in pairs]
    spare = {plain_detector(own): name for name, own in reversed([*known.items()]) if name not in names}
    for place, (detector, marker) in enumerate(pairs):
        if names[place] not in known and not raw_copies[place] and (other := spare.get(stems[place])):
            is_unnamed = names[place] == detector or other == known[other]
            names[place] = other if is_unnamed or _letters(other) == _letters(marker) else names[place]
    return names


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def look_transformed(columns: Iterable[Rows]) -> bool:
    """Whether these channels are all as small as logicle or arcsinh makes them, and no instrument does."""
    sizes = [np.fmax.reduce(np.abs(column), initial=0) for column in columns]
    return 0 < max(sizes, default=0) <= LARGEST_TRANSFORMED
