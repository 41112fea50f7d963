"""What plots in degrees of latitude and longitude share: proportions, labels and coastlines."""

from importlib.util import find_spec

import numpy as np

from ..notes import warn
from ..types import Floats

_DEGREES_FOR_A_COARSE_COAST = 50


def aspect_at(latitude: float) -> float:
    """How many times longer a degree of latitude is than one of longitude."""
    return float(1 / max(np.cos(np.radians(latitude)), 0.1))


def degrees_text(degrees: float, side: int) -> str:
    """A longitude (side 0) or a latitude (side 1), such as 150°W."""
    degrees = round(degrees if side else (degrees + 180) % 360 - 180, 6)
    letter = "" if degrees in (0, -180) else ("EW", "NS")[side][int(degrees < 0)]
    return f"{abs(degrees):g}\N{DEGREE SIGN}{letter}"


def coastlines(low: Floats, high: Floats) -> Floats:
    """The coasts near a box of (longitude, latitude), as one line broken by NaN; none without cartopy."""
    lines = [np.empty((0, 2))]
    if find_spec("cartopy") is None:
        return lines[0]
    from cartopy.feature import COASTLINE
    from shapely import clip_by_rect, get_coordinates, get_parts

    scale = "110m" if (high - low).max() > _DEGREES_FOR_A_COARSE_COAST else "50m"
    try:
        coasts = list(COASTLINE.with_scale(scale).geometries())
    except OSError as error:  # cartopy fetches them on first use
        warn(f"There are no coastlines, since cartopy could not get them: {error}")
        return lines[0]
    for turn in np.array([[-360, 0], [0, 0], [360, 0]]):
        for part in get_parts(clip_by_rect(coasts, *(low - turn), *(high - turn))):
            lines += [get_coordinates(part) + turn, np.full((1, 2), np.nan)]
    return np.vstack(lines)
