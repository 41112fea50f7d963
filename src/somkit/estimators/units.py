"""What the numbers in a map's features stand for, where a table's reader has changed them."""

import numpy as np

from .som import SOM


def holds_dates(som: SOM, feature: int) -> bool:
    """Whether a feature counts days since 1970. Times of day are counted in days too, but from midnight."""
    name = som.features_.feature_names[feature]
    return name in som.metadata_.get("dates", ()) and bool(np.abs(som.codebook_[:, feature]).max() > 366)


def date_text(days: float) -> str:
    return str(np.datetime64(int(np.floor(days)), "D"))


def transform_note(som: SOM) -> str | None:
    """A caption for values that are not in the table's own units."""
    cofactor = som.metadata_.get("arcsinh")
    return f"measurements as arcsinh(value / {cofactor:g})" if cofactor else None
