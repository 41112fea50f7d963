"""Pictures of a map. Each takes a fitted model, draws on `ax` or on new axes, and returns the axes."""

from .canvas import save
from .glyphs import bars, lines, tiles
from .painter import borders, cells
from .paths import net, trajectory

__all__ = ["bars", "borders", "cells", "lines", "net", "save", "tiles", "trajectory"]
