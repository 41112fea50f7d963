"""Figures, axes, keys and text: what every plot needs around its content."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Literal, cast

import numpy as np
from matplotlib import rc_context, rcParams
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
from matplotlib.transforms import Bbox

from ..atomic import replacing
from ..grid import Grid
from ..types import FilePath, Floats

FORMATS = (".png", ".svg", ".pdf")
FAINT = "#767676"
_LONGEST_FRAME = 3.5
_detached = ContextVar("detached", default=False)


class Picture(Figure):
    """A figure that pyplot does not know of. It shows itself in a notebook and needs no closing."""

    def _repr_png_(self) -> bytes:
        png = io.BytesIO()
        self.savefig(png, format="png")
        return png.getvalue()


@contextmanager
def without_pyplot() -> Iterator[None]:
    """Inside this block new figures are `Picture`s, so no window system is started."""
    token = _detached.set(True)
    try:
        yield
    finally:
        _detached.reset(token)


def new_figure(size: tuple[float, float], layout: Literal["constrained"] | None = None) -> Figure:
    """A figure of this size in inches that ``pyplot.show`` will show."""
    if _detached.get():
        return Picture(size, layout=layout)
    from matplotlib import pyplot

    return pyplot.figure(figsize=size, layout=layout)


def chart_axes(ax: Axes | None, size: tuple[float, float]) -> Axes:
    return new_figure(size, "constrained").add_subplot() if ax is None else ax


def extent_of(grid: Grid) -> tuple[Floats, Floats]:
    """The least and the greatest (x, y) that any cell covers."""
    return grid.outline.min(axis=0), grid.positions.max(axis=0) + grid.outline.max(axis=0)


def frame_of(grid: Grid) -> tuple[Floats, Floats]:
    """The centre and the (width, height) of the view. A thin map gets margins, to leave room for a key."""
    low, high = extent_of(grid)
    size = high - low + 0.1
    return (low + high) / 2, np.maximum(size, size.max() / _LONGEST_FRAME)


def map_inches(grid: Grid) -> tuple[float, float]:
    """A figure size at which this map, its title and its key are legible."""
    _, size = frame_of(grid)
    width, height = size / size.max() * np.clip(0.4 * size.max(), 4, 8.5)
    return width + 1.9, height + 0.9


def map_axes(grid: Grid, ax: Axes | None = None) -> Axes:
    """Axes in the coordinates of ``grid.positions``, row 0 at the top, with rows and columns numbered."""
    ax = chart_axes(ax, map_inches(grid))
    (x, y), (width, height) = frame_of(grid)
    ax.set(xlim=(x - width / 2, x + width / 2), ylim=(y + height / 2, y - height / 2), aspect="equal")
    ax.set_frame_on(False)
    if ax.axison:
        ax.grid(False)
        ax.tick_params(length=0, labelsize="x-small", labelcolor=FAINT)
        for axis, count, step in ((ax.yaxis, grid.shape[0], grid.row_spacing), (ax.xaxis, grid.shape[1], 1)):
            spots = MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]).tick_values(0, max(count - 1, 1))
            numbers = [int(spot) for spot in spots if 0 <= spot < count]
            axis.set_ticks([number * step for number in numbers], list(map(str, numbers)))
        ax.spines["bottom"].set_position(("data", extent_of(grid)[1][1]))
        ax.spines["left"].set_position(("data", -0.5))
    return ax


def shortened(text: object, most: int) -> str:
    """A user's text on one line, without control characters."""
    shown = "".join(letter if letter.isprintable() else " " for letter in str(text))
    if len(shown) > most:
        # Names often differ only at their ends.
        shown = shown[: most - 1 - most // 3] + "\N{HORIZONTAL ELLIPSIS}" + shown[len(shown) - most // 3 :]
    return shown


def plain(text: object, most: int = 60) -> str:
    """A user's text as matplotlib will print it literally, never as mathematics."""
    return shortened(text, most).replace("$", r"\$")


def numbered(names: Sequence[str]) -> list[str]:
    return [f"{number}: {name}" for number, name in enumerate(names)]


def set_title(ax: Axes, title: object) -> None:
    # Without a y, matplotlib measures every tick label whenever it places the title.
    ax.set_title(plain(title, 70), fontsize="medium", y=1)


def add_color_bar(
    ax: Axes, colors: ScalarMappable, label: str = "", whole_numbers: bool = False, extend: str = "neither"
) -> Colorbar:
    """A colour bar as tall as the map."""
    bar = ax.figure.colorbar(colors, cax=ax.inset_axes((1.03, 0.05, 0.03, 0.9)), extend=extend)
    bar.set_label(plain(label, 40), fontsize="small")
    bar.ax.set_frame_on(False)
    bar.ax.tick_params(labelsize="small", length=2)
    if isinstance(colors.norm, LogNorm):
        bar.locator, bar.formatter = LogLocator(subs=(1, 3)), FuncFormatter(lambda value, _: f"{value:,.0f}")
        bar.minorlocator = NullLocator()
    elif whole_numbers:
        bar.locator = MaxNLocator("auto", integer=True, min_n_ticks=1)
    else:
        bar.ax.ticklabel_format(useOffset=False, scilimits=(-4, 7))
    return bar


def add_legend(
    ax: Axes, names: Sequence[object], colors: Floats, title: object = None, longest: int = 24
) -> None:
    """A list of names and their colours, to the right of the map."""
    ax.legend(
        [Patch(facecolor=color) for color in colors],
        [plain(name, longest) for name in names],
        title=None if title is None else plain(title, 24),
        ncols=-(-len(names) // 16) or 1,
        loc="center left",
        bbox_to_anchor=(1, 0.5),
        frameon=False,
        fontsize="small",
        title_fontsize="small",
        alignment="left",
        handlelength=1,
        columnspacing=1,
    )


def check_format(path: FilePath) -> None:
    if Path(path).suffix.lower() not in FORMATS:
        raise ValueError(f"Cannot write {path}: a plot's name must end in .png, .svg or .pdf.")


def save(plot: Axes | Figure, path: FilePath, dpi: float = 150) -> None:
    """Write a figure, or the figure of some axes, as PNG, SVG or PDF.

    Parameters
    ----------
    plot : what a function of `somkit.plot` returned
    path : the file, whose ending gives the format
    dpi : the pixels to an inch
    """
    check_format(path)
    figure = cast(Figure, plot.get_figure(root=True))
    with replacing(path) as draft, _laid_out(figure) as crop:
        figure.savefig(draft, format=Path(path).suffix[1:].lower(), dpi=dpi, bbox_inches=crop)


@contextmanager
def _laid_out(figure: Figure) -> Iterator[Bbox | None]:
    """Yield the part that has content. Left to `savefig`, finding it would draw everything twice."""
    if not (layout := figure.get_layout_engine()):
        yield None  # a figure laid out by hand has no margins to crop
        return
    layout.execute(figure)
    crop = figure.get_tightbbox().padded(rcParams["savefig.pad_inches"])
    with rc_context({"figure.autolayout": False, "figure.constrained_layout.use": False}):
        figure.set_layout_engine(None)
    try:
        yield crop
    finally:
        figure.set_layout_engine(layout)
