"""Text that is sized in cells, so that it fits them at any size of the figure."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.textpath import TextPath, text_to_path
from matplotlib.transforms import Affine2D
from matplotlib.typing import ColorType

from ..grid import Grid
from ..types import Indices
from .canvas import plain

_MOST_TEXTS = 1600
_MOST_TYPESET_TEXTS = 100
_SMALLEST_POINTS, _LARGEST_POINTS = 4.5, 11
_LINE_SPACING = 1.2


class _ScaledText(Text):
    """Text sized in cells when it is drawn. Below `smallest` points it is left out."""

    cells_per_em, smallest, as_outline = 1.0, 0.0, False

    def draw(self, renderer: RendererBase) -> None:
        (left, _), (right, _) = self.get_transform().transform([(0, 0), (self.cells_per_em, 0)])
        points = abs(right - left) / renderer.points_to_pixels(1)
        if points >= max(self.smallest, 1):
            self.set_fontsize(min(points, _LARGEST_POINTS))
            # In a PDF or an SVG, lists of names stay text, so that a reader can search them.
            outlined = self.as_outline and (isinstance(renderer, RendererAgg) or "\n" not in self.get_text())
            (self._draw_outline if outlined else super().draw)(renderer)

    def _draw_outline(self, renderer: RendererBase) -> None:
        """Each centred line as a shape that is kept. Typesetting it anew takes a millisecond."""
        if not self.get_visible():
            return
        font, pen = self.get_fontproperties(), renderer.new_gc()
        x, y = self.get_transform().transform(self.get_position())
        em = cast(float, renderer.points_to_pixels(font.get_size_in_points()))
        pen.set_linewidth(0)
        pen.set_snap(False)
        lines = self.get_text().split("\n")
        for number, line in enumerate(lines):
            if line.strip():
                height = _LINE_SPACING * ((len(lines) - 1) / 2 - number)
                place = Affine2D().translate(0, height).scale(em).translate(x, y)
                renderer.draw_path(pen, _outline(line, font.copy()), place, to_rgba(self.get_color()))
        pen.restore()


@lru_cache(maxsize=_MOST_TEXTS)
def _outline(line: str, font: FontProperties) -> Path:
    """One em high, and centred on the origin as digits are."""
    letters = TextPath((0, 0), line, size=1, prop=font)
    points = np.asarray(letters.vertices)
    across = points[letters.codes != Path.CLOSEPOLY, 0]
    return Path(points - [(across.min() + across.max()) / 2, 0.37], letters.codes)


def width_in_ems(line: str) -> float:
    font = FontProperties(size=100)
    return text_to_path.get_text_width_height_descent(line, font, ismath=False)[0] / 100


def write(ax: Axes, x: float, y: float, text: str, color: ColorType, size: str) -> Text:
    """A centred text in a chart, for which the layout makes no room."""
    return ax.text(x, y, text, color=color, size=size, ha="center", va="center", in_layout=False)


def scaled_text(ax: Axes, x: float, y: float, text: str, size: float, **style: Any) -> _ScaledText:
    """A user's text, centred unless `style` says otherwise, with letters `size` cells high."""
    style = {"ha": "center", "va": "center_baseline", "zorder": 4, "in_layout": False, **style}
    label = _ScaledText(x, y, "\n".join(map(plain, text.split("\n"))), **style)
    label.cells_per_em = size
    ax.add_artist(label)
    return label


def write_in_cells(
    ax: Axes,
    grid: Grid,
    units: Indices,
    texts: Sequence[str],
    inks: Sequence[str],
    smallest: float = _SMALLEST_POINTS,
) -> None:
    """Write a text of one or more lines in each of these cells, all at one size that fits.

    They are left out where that size is under `smallest` points.
    """
    if not 0 < len(texts) <= _MOST_TEXTS:
        return
    lines = [text.split("\n") for text in texts]
    longest = max(len(line) for text in lines for line in text)
    size = min(0.85 / (0.62 * max(longest, 1)), 0.62 / max(map(len, lines)), 0.45)
    as_outlines = len(texts) > _MOST_TYPESET_TEXTS
    for (x, y), text, ink in zip(grid.positions[units], texts, inks, strict=True):
        label = scaled_text(ax, x, y, text, size, color=ink)
        label.smallest, label.as_outline = smallest, as_outlines
