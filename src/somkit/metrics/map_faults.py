"""What can be wrong with a map, and how each shows. `benchmarks/verdicts.py` measures the thresholds."""

import numpy as np

from ..checks import is_auto
from ..estimators.som import SOM
from ..novelty.detector import UNFAMILIAR_SHARE
from ..novelty.sample import NoveltySample
from .column_faults import dominant_column, dominant_columns, extremes, multimodal_columns, rounding_noise
from .evidence import Evidence
from .finding import Finding
from .shifts import too_many_unusual

FEWEST_ROWS_TO_TELL = 20
_STRAY_DISTANCE = 5
_EXTRA_TOPOGRAPHIC_ERROR = 0.2
_FOLDED_SHARE = 0.05
_SOME_ORDER = 0.5
# Shares of the variance.
_GAIN_FROM_TRAINING, _GAIN_FROM_UNITS = 0.07, 0.15
_LEAST_GAIN, _SHARE_OF_THE_REST = 0.03, 0.78
_FEW_EPOCHS, _SHARE_AFTER_FEW_EPOCHS, _NO_GAIN = 3, 0.15, 0.001
_LARGEST_TRIAL_SIDE = 12


def find_faults(seen: Evidence) -> list[Finding]:
    """The faults, causes before their effects."""
    # A map that was never shown such rows is not to blame for fitting them badly. And where extremes hold
    # nearly all the variance, measures of it say nothing about the rest.
    has_columns = seen.som.features_.embedding is None
    if first := _unfamiliar_rows(seen) or (has_columns and extremes(seen)) or _stray_rows(seen):
        return [first]
    found = [rounding_noise(seen), dominant_column(seen)] if has_columns else []
    if len(seen.rows) >= FEWEST_ROWS_TO_TELL:
        found += [
            None if any(found) else _no_structure(seen),
            _twisted(seen),
            _undertrained(seen),
        ]
    return [finding for finding in found if finding]


def _unfamiliar_rows(seen: Evidence) -> Finding | None:
    if seen.is_training or (detector := seen.som.detector_) is None:
        return None
    share, n_rows = NoveltySample.of(seen.source, detector.window).alarms(detector)
    if share < UNFAMILIAR_SHARE or not too_many_unusual(detector, share, n_rows):
        return None
    return Finding(
        "unfamiliar_rows",
        f"{share:.0%} of the rows lie farther from the map than nearly all that it was trained on.",
        "Check that the columns have the same units as in training; if the change is to stay, train again.",
    )


def _stray_rows(seen: Evidence) -> Finding | None:
    """A few new rows, far beyond the others, that make up most of the error."""
    limit = _STRAY_DISTANCE * np.quantile(seen.distances, 0.98, method="lower")
    far, errors = seen.distances > limit, seen.distances**2
    if seen.is_training or errors[far].sum() <= errors.sum() / 2 or seen.direct.explained_variance > 0.99:
        return None
    return Finding(
        "unfamiliar_rows",
        f"{far.mean():.2%} of the rows lie far beyond the others, and make up most of the map's error.",
        "Look for mistakes in the rows to which `somkit map` gives the highest novelty.",
    )


def columns_are_unrelated(seen: Evidence) -> bool:
    """Whether the map would fit as well if each column were shuffled by itself."""
    if seen.som.features_.embedding:  # its axes are unrelated by construction
        return False
    n_varying = len(np.unique(seen.som.features_.owners[seen.spreads > 0]))
    # A few new rows say too little about the table that the map has learned.
    if (
        n_varying < 2
        or len(seen.rows) < FEWEST_ROWS_TO_TELL
        or not seen.is_training
        or dominant_columns(seen)
    ):
        return False
    return not seen.beats_shuffled


def _no_structure(seen: Evidence) -> Finding | None:
    """Shuffling keeps the groups that lie along one column, and those are structure too."""
    if not columns_are_unrelated(seen) or multimodal_columns(seen):
        return None
    return Finding(
        "no_structure",
        "A map fits new rows as well when each column is shuffled by itself, so as far as these rows tell, "
        "the columns are unrelated. The map shows only how each is spread.",
        "Read nothing into which values go together. Gather more rows, or choose others with --columns.",
    )


def _twisted(seen: Evidence) -> Finding | None:
    """Some data cannot be laid flat at all, so the yardstick is a fresh map of the same rows."""
    grid, error = seen.som.grid_, seen.direct.topographic_error
    if grid.n_units < 9 or (seen.order > 0.9 and error < _EXTRA_TOPOGRAPHIC_ERROR):
        return None
    fresh_order, fresh_error = seen.fresh_order
    # Where the data have no flat order to find, two maps of one recipe differ only by chance.
    if (
        is_usual := _had_full_schedule(seen.som) and str(seen.som.init) == "pca"
    ) and fresh_order < _SOME_ORDER:
        return None
    # The worse the data fit the grid, the more two sound maps differ.
    allowed = min(0.12 + 0.6 * (1 - fresh_order), 0.28) + (0.12 if grid.wrap or min(grid.shape) == 1 else 0)
    usual_error = max(fresh_error + _EXTRA_TOPOGRAPHIC_ERROR, 2 * fresh_error) + 2 / len(seen.rows) ** 0.5
    if seen.order < fresh_order - allowed:
        sign = (
            f"Distances on the map follow those in the data with a correlation of only {seen.order:.2f}, "
            f"where a fresh map reaches {fresh_order:.2f}."
        )
    # A finer map than the fresh one follows more of the noise, which alone parts a new row's two best cells.
    elif error > usual_error and seen.folded_share > _FOLDED_SHARE:
        sign = f"{error:.0%} of the rows have their two best cells apart; on a fresh map, {fresh_error:.0%}."
    else:
        return None
    return Finding(
        "twisted",
        f"Similar rows land in different parts of the map. {sign}",
        "Train with another --shape, or with --init sample."
        if is_usual
        else "Train with --algorithm batch and --init pca, and without --radius and --epochs.",
    )


def _had_full_schedule(som: SOM) -> bool:
    is_default = is_auto(som.radius) and is_auto(som.n_epochs) and som.neighborhood == "gaussian"
    return is_default and som.algorithm == "batch" and bool(som.history_["radius"])


def _undertrained(seen: Evidence) -> Finding | None:
    som = seen.som
    batch_epochs = len(som.history_["radius"]) if som.algorithm == "batch" else 0
    cut_short = 0 < batch_epochs <= _FEW_EPOCHS
    # What more training gains on a map that had the full schedule is only a fit to other rows.
    if (
        _had_full_schedule(som)
        or som.grid_.n_units < 9
        or (seen.direct.explained_variance > 1 - _LEAST_GAIN and not cut_short)
    ):
        return None
    before, after = seen.after_more_training()
    # In few dimensions even a shrunken map captures most, so there the share of the rest that goes counts.
    rest = 1 - before
    enough = np.clip(_SHARE_OF_THE_REST * rest, _LEAST_GAIN, _GAIN_FROM_TRAINING)
    if cut_short:
        enough = np.clip(_SHARE_AFTER_FEW_EPOCHS * rest, _NO_GAIN, _LEAST_GAIN)
    if after - before < enough:
        return None
    style = ".0%" if after - before > 0.02 else ".1%"
    return Finding(
        "undertrained",
        "A few more epochs at a small radius would raise the variation captured from "
        f"{max(before, 0):{style}} to {after:{style}}.",
        "Leave out --epochs, --radius and --neighborhood, or train longer and end at a smaller radius.",
    )


def about_the_size(seen: Evidence) -> str | None:
    """What follows from a size far from the automatic one. It was the user's choice, so it is no fault."""
    n_units, training = seen.som.grid_.n_units, seen.som.training_rows_
    n_rows = seen.n_rows if training is None or seen.is_training else training.n_rows
    usual = round(5 * n_rows**0.5)
    if training is not None and n_units > 2 * max(n_rows, usual):
        return f"With {n_units:,} units for {n_rows:,} rows, most cells are empty and few rows share one."
    side = min(round(usual**0.5), _LARGEST_TRIAL_SIDE)
    if 4 * n_units > side**2 or len(seen.rows) < FEWEST_ROWS_TO_TELL:
        return None
    if (larger := seen.with_more_units(side)) < seen.held_out.explained_variance + _GAIN_FROM_UNITS:
        return None
    return f"Its {n_units} units are broad types; {side**2} would capture {larger:.0%}."
