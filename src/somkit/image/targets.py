"""Finds the setting that meets a size or a PSNR, in few trials, since each trial codes the whole picture."""

import math
import re
from collections.abc import Callable

_UNITS = {"": 1, "k": 1000, "m": 1000**2, "ki": 1024, "mi": 1024**2}
_MOST_SECANT_TRIALS = 6


def parse_size(size: int | str) -> int:
    """Bytes from a number, or from text such as "50kB", "1.5 MB" or "64KiB"."""
    match = re.fullmatch(r"\s*(\d{1,15}(?:\.\d*)?|\.\d+)\s*([km]i?|)b?\s*", str(size).lower())
    if not match or (n_bytes := int(float(match[1]) * _UNITS[match[2]] + 1e-6)) < 1:
        raise ValueError(f"size must be a number of bytes, such as 50000, 50kB or 1.5MB, not {size!r}.")
    return n_bytes


def closest(
    spare: Callable[[int], float], start: int, finest: int, slope: float, enough: float
) -> int | None:
    """A setting from 0 to `finest` whose `spare` is at least 0 and as small as can be; None if there is none.

    `slope` is about how much `spare` changes with the setting. A `spare` below `enough` ends the search.
    """
    good: int | None = None
    low, high, setting = 0, finest, start
    trials: list[tuple[int, float]] = []
    while low <= high:
        setting = min(max(setting, low), high)
        left = spare(setting)
        if left >= 0:
            good = setting
            if left < enough:
                break
        low, high = (low, setting - 1) if (left >= 0) == (slope > 0) else (setting + 1, high)
        if trials and 0.1 < (secant := (left - trials[-1][1]) / (setting - trials[-1][0])) / slope < 10:
            slope = secant
        trials.append((setting, left))
        if len(trials) < _MOST_SECANT_TRIALS and math.isfinite(left):
            setting += round((enough / 2 - left) / slope)
        else:
            setting = (low + high) // 2
    return good
