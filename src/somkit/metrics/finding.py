"""A fault of a map, in words."""

from dataclasses import dataclass

HEADLINES = {
    "outliers": "is distorted by extreme values",
    "rounding_noise": "is shaped by rounding errors",
    "dominant_column": "reflects too few of the columns",
    "unfamiliar_rows": "does not fit these rows",
    "twisted": "is twisted",
    "undertrained": "is undertrained",
    "no_structure": "has found no more structure than in shuffled columns",
}


@dataclass(frozen=True)
class Finding:
    """One thing that is wrong with a map.

    Attributes
    ----------
    code : "outliers", "rounding_noise", "dominant_column", "unfamiliar_rows", "twisted", "undertrained"
        or "no_structure"
    message : what is wrong, and how that shows
    advice : what to change, in the options of `somkit train`, which are the keywords of `somkit.train`
    """

    code: str
    message: str
    advice: str
