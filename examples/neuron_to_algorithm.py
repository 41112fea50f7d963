"""Draw the figures of docs/neuron-to-algorithm.md: python examples/neuron_to_algorithm.py [FOLDER]"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image
from scipy.stats import entropy
from sklearn.datasets import load_iris

from somkit import SOM, classic, cortex, metrics, plot

SQUARE = np.random.default_rng(0).random((2000, 2))


def panels(n_columns, height=2.7, n_rows=1):
    figure = Figure((9, height), layout="constrained")
    return figure, figure.subplots(n_rows, n_columns)


def draw_net(ax, som, X, title):
    plot.net(som, X[:600], ax=ax).set(xlabel="", ylabel="", xticks=[], yticks=[])
    ax.set_title(title, fontsize="medium")


def neuron():
    figure, (ax, right) = panels(2)
    for losses in (1, 2, 4):
        run = cortex.Neuron(losses=losses).run(lambda time: 0.9 * (time < 4), 8)
        ax.plot(run.times, run.activity, label=f"losses {losses}")
    ax.plot(run.times, run.stimulus, ":", color="gray", label="current")
    ax.set(xlabel="time", ylabel="activity")
    ax.set_title("A neuron alone", fontsize="medium")
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(frameon=False, fontsize="small")
    plot.lateral_synapses(cortex.Sheet(100), ax=right)
    return figure


def bubble():
    figure, axes = panels(5, height=4, n_rows=2)
    for row, shape in zip(axes, (100, (20, 20)), strict=True):
        sheet = cortex.Sheet(shape, losses=lambda time: 1 + 0.005 * max(time - 20, 0))
        stimulus = sheet.bump(noise=0.1, random_state=0)
        plot.activity(sheet, stimulus, ax=row[0], colorbar=False).set_title("Stimulus", fontsize="medium")
        for ax, current, duration in zip(
            row[1:], (stimulus, stimulus, 0, 0), (0.4, 19.6, 100, 170), strict=True
        ):
            sheet.run(current, duration)
            plot.activity(sheet, ax=ax, colorbar=False)
            ax.set_title(f"t = {sheet.time:g}, {'on' if sheet.time <= 20 else 'off'}", fontsize="medium")
    return figure


def synapses():
    figure, axes = panels(3)
    sheet, before = cortex.Sheet(100), np.random.default_rng(0).uniform(0, 0.6, (100, 1))
    sheet.run(sheet.bump(40), 20)
    for ax, rate in zip(axes, (0.2, np.log(2), 3), strict=True):
        after = cortex.adapt(before, [1.0], sheet.activity, rate)
        ax.fill_between(range(100), sheet.activity, color="#fdeecb")
        ax.vlines(range(100), before, after, color="gray", linewidth=0.6)
        ax.plot(after, ".", markersize=4)
        ax.set(xlabel="neuron", ylabel="synapse")
        ax.set_title(f"rate {rate:.2f}: {1 - np.exp(-rate):.0%} of the way to 1", fontsize="medium")
    return figure


def bubble_map():
    figure, axes = panels(4, height=2.5)
    cases = [
        ("Square", SQUARE, {}),
        ("Iris", load_iris().data, {}),
        ("No inhibition", SQUARE, {"inhibition": 0}),
        ("A fixed width", SQUARE, {"width": 2.25}),
    ]
    for ax, (name, X, settings) in zip(axes, cases, strict=True):
        som = cortex.BubbleMap((12, 12), random_state=0, **settings).fit(X).som_
        draw_net(ax, som, X, f"{name}, TE {metrics.topographic_error(som, X):.2f}")
    return figure


def unfolding():
    figure, axes = panels(5, height=4, n_rows=2)
    for row, preset in zip(axes, (classic.epochwise, classic.stepwise), strict=True):
        snapshots = list(preset((10, 10), random_state=0).iter_fit(SQUARE, n_snapshots=20))
        for ax, share in zip(row, (0, 0.3, 0.6, 0.85, 1), strict=True):
            moment = min(snapshots, key=lambda snapshot: abs(snapshot.progress - share))
            som = SOM.from_codebook(moment.codebook, (10, 10), topology="rectangular")
            draw_net(ax, som, SQUARE, f"r = {moment.radius:.1f}, gain {moment.learning_rate:.2f}")
        row[0].set_ylabel(preset.__name__)
    return figure


def conscience():
    figure, axes = panels(3)
    X = SQUARE * np.where(np.arange(len(SQUARE)) % 10, 0.25, 1)[:, None]  # nine rows in ten in one corner
    for ax, name in zip(axes, ("Plain", "With a conscience"), strict=False):
        som = SOM((10, 10), topology="rectangular", conscience=name != "Plain", random_state=0).fit(X)
        hits = metrics.hits(som, X).ravel()
        draw_net(ax, som, X, f"{name}: {entropy(hits, base=2):.2f} bits")
        axes[2].plot(np.sort(hits)[::-1], label=name)
    axes[2].set(xlabel="units, busiest first", ylabel="rows won", ylim=(0, None))
    axes[2].legend(frameon=False, fontsize="small")
    return figure


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for draw in (neuron, bubble, synapses, bubble_map, unfolding, conscience):
        path = folder / f"lecture-{draw.__name__.replace('_', '-')}.png"
        plot.save(draw(), path, dpi=96)
        with Image.open(path) as picture:  # a palette makes the file a third of the size
            picture.convert("RGB").quantize(128, Image.Quantize.FASTOCTREE).save(path, optimize=True)
        print(path)


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "docs/figures"))
