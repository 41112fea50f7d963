"""Animations: a bubble that forms and shrinks, and a net that unfolds over its data."""

import tempfile
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from .. import checks
from ..cortex import Recording, Sheet
from ..data.dataset import Data, Weights
from ..engine.search import Search
from ..estimators.som import SOM
from ..types import FilePath, Floats
from .colors import class_colors
from .components import Features
from .cortex import RED, stimulus_and_activity
from .gif import Curve, check_film, write_gif
from .nets import links, net, projection

_MOST_MEASURED_ROWS = 2000


def animate_bubble(sheet: Sheet, recordings: Recording | Sequence[Recording], path: FilePath) -> None:
    """Write a GIF of a sheet's stimulus and activity, with the total activity over time beside them.

    `recordings` is what `Sheet.run` returned, or a list of such runs, one after another.
    """
    runs = [recordings] if isinstance(recordings, Recording) else recordings
    times, states, stimuli = map(np.concatenate, zip(*runs, strict=True))
    check_film(path, len(times))
    if states.shape[1:] != sheet.shape:
        raise ValueError(f"The recording has neurons of shape {states.shape[1:]}, the sheet {sheet.shape}.")
    figure = Figure((9.6, 3.4), dpi=90, layout="constrained")
    slots = figure.add_gridspec(1, 3)
    panels, show_state = stimulus_and_activity(sheet, stimuli, figure, slots)
    ax = figure.add_subplot(slots[2], xlabel="time")
    total = Curve(ax, "Total activity", times, states.reshape(len(times), -1).sum(axis=1), RED)
    driven = [bool(stimulus.any()) for stimulus in stimuli]
    ax.fill_between(times, 0, 1, where=driven, transform=ax.get_xaxis_transform(), color="#fdeecb", lw=0)
    caption = figure.suptitle("t")

    def show(frame: int) -> None:
        show_state(stimuli[frame], states[frame])
        total.show(frame)
        caption.set_text(f"t = {times[frame]:.1f}, stimulus {'on' if driven[frame] else 'off'}")

    write_gif(figure, [*panels, total.line, caption], show, len(times), path)


def animate_training(
    som: SOM,
    X: Data,
    path: FilePath,
    *,
    sample_weight: Weights | None = None,
    features: Features | None = None,
    n_frames: int = 60,
) -> SOM:
    """Train `som` exactly as `fit` does, write a GIF of its net unfolding over the rows, and return it.

    The radius, the gain (online training has one) and the quantization error are drawn beside the net.

    Parameters
    ----------
    X, sample_weight : as for `SOM.fit`
    path : the GIF to write
    features : as for `net`
    n_frames : about how many frames online training gives. Batch training gives one an epoch, up to so many.
    """
    check_film(path, checks.whole_number("n_frames", n_frames, 2))
    # The plane to project on is known only at the end, and all the codebooks might not fit in memory.
    with tempfile.TemporaryFile() as spool:
        moments = []
        for snapshot in som.iter_fit(X, sample_weight, n_snapshots=n_frames):
            moments.append((spool.tell(), snapshot.progress, snapshot.radius, snapshot.learning_rate))
            np.save(spool, snapshot.codebook)
        kept = np.linspace(0, len(moments) - 1, min(len(moments), n_frames + 1)).round().astype(int)
        places, shares, radii, gains = np.array(moments)[kept].T
        rows = som.rows(X, sample_weight).sample(_MOST_MEASURED_ROWS)
        nets, errors, (project, _) = [], [], projection(som, features)
        for place in places:
            spool.seek(int(place))
            codebook = som.features_.transformed(np.load(spool))
            nets.append(project(som.space_.normalize_units(codebook)))
            errors.append(rows.mean_of(Search(codebook, som.space_).winners(rows)[1][:, 0]))
    curves = {"Radius": radii, "Gain (learning rate)": gains, "Quantization error": np.array(errors)}
    _write_unfolding(som, X, features, np.array(nets), 100 * shares, curves, path)
    return som


def _write_unfolding(
    som: SOM,
    X: Data,
    features: Features | None,
    nets: Floats,
    percent: Floats,
    values: dict[str, Floats],
    path: FilePath,
) -> None:
    values = {title: curve for title, curve in values.items() if np.isfinite(curve).any()}
    figure = Figure((9, 5.4), dpi=90, layout="constrained")
    slots = figure.add_gridspec(len(values), 2, width_ratios=[2, 1])
    ax = net(som, X, features=features, ax=figure.add_subplot(slots[:, 0]))
    ax.update_datalim(nets.reshape(-1, 2))
    ax.autoscale_view()
    mesh, knots = ax.lines[-1], ax.collections[1:]
    curves = [
        Curve(figure.add_subplot(slots[row, 1]), title, percent, curve, class_colors(3)[row])
        for row, (title, curve) in enumerate(values.items())
    ]
    figure.axes[-1].set_xlabel("% of training")

    def show(frame: int) -> None:
        mesh.set_data(links(som.grid_, nets[frame]))
        for dots in knots:
            dots.set_offsets(nets[frame])
        for curve in curves:
            curve.show(frame)

    write_gif(figure, [mesh, *knots, *(curve.line for curve in curves)], show, len(nets), path)
