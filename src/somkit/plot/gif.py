"""A figure as an animated GIF. What does not move is drawn once."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.typing import ColorType
from PIL import Image

from .. import progress
from ..atomic import replacing
from ..types import FilePath, Floats
from .canvas import set_title
from .colors import EMPTY_EDGE

MAX_FRAMES = 1000
_FRAME_MILLISECONDS, _PAUSE_MILLISECONDS = 80, 1500
_N_COLORS = 128


def check_film(path: FilePath, n_frames: int = 1) -> None:
    """Refuse, before any work is done, what `write_gif` could not write."""
    if Path(path).suffix.lower() != ".gif":
        raise ValueError(f"Cannot write {path}: an animation's name must end in .gif.")
    if not Path(path).resolve().parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: its folder does not exist.")
    if n_frames > MAX_FRAMES:
        raise ValueError(f"{n_frames:,} frames are past the limit of {MAX_FRAMES:,}.")


class Curve:
    """A quantity over the whole run, drawn in colour as far as the frame that is shown."""

    def __init__(self, ax: Axes, title: str, x: Floats, y: Floats, color: ColorType) -> None:
        self._x, self._y = x, y
        ax.plot(x, y, color=EMPTY_EDGE, linewidth=1.5)
        (self.line,) = ax.plot(x, y, "o-", color=color, markersize=5, markevery=[-1], clip_on=False)
        ax.set_ylim(bottom=0)
        ax.tick_params(labelsize="small")
        ax.spines[["top", "right"]].set_visible(False)
        set_title(ax, title)

    def show(self, frame: int) -> None:
        self.line.set_data(self._x[: frame + 1], self._y[: frame + 1])


def write_gif(
    figure: Figure,
    moving: Sequence[Artist],
    show: Callable[[int], None],
    n_frames: int,
    path: FilePath,
) -> None:
    """`show(frame)` updates the `moving` artists, which are drawn in their order over the rest."""
    canvas = FigureCanvasAgg(figure)
    if layout := figure.get_layout_engine():
        layout.execute(figure)
    figure.set_layout_engine("none")
    for artist in moving:
        artist.set_visible(False)
    canvas.draw()
    background = canvas.copy_from_bbox(figure.bbox)

    def render(frame: int) -> Image.Image:
        show(frame)
        canvas.restore_region(background)
        for artist in moving:
            artist.set_visible(True)
            figure.draw_artist(artist)
        return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")

    # One palette for all frames: nothing flickers, and the file holds only the pixels that change.
    samples = np.vstack([np.asarray(render(frame)) for frame in np.linspace(0, n_frames - 1, 5, dtype=int)])
    palette = Image.fromarray(samples).quantize(_N_COLORS, Image.Quantize.FASTOCTREE)
    frames = []
    for frame in range(n_frames):
        frames.append(render(frame).quantize(palette=palette, dither=Image.Dither.NONE))
        progress.report("Drawing", frame + 1, n_frames)
    durations = [_FRAME_MILLISECONDS] * (n_frames - 1) + [_PAUSE_MILLISECONDS]
    with replacing(path) as draft:
        frames[0].save(draft, save_all=True, append_images=frames[1:], duration=durations, loop=0)
