"""Draws the figures of docs/plots.md and docs/judging.md from data that ship with scikit-learn.

Usage: python examples/gallery.py [FOLDER]
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image
from sklearn.datasets import load_digits, load_wine

from somkit import SOM, Grid, SOMClustering, metrics, plot

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
folder.mkdir(parents=True, exist_ok=True)


def sheet(n_rows, n_columns, height):
    return (
        Figure((4.2 * n_columns, height * n_rows), layout="constrained").subplots(n_rows, n_columns).ravel()
    )


wines = load_wine(as_frame=True)
X, cultivar = wines.data, wines.target.map(dict(enumerate("ABC"))).rename("cultivar")
model = SOMClustering(3).fit(X)
axes = sheet(2, 3, 2.7)
plot.u_matrix(model, ax=axes[0])
plot.u_matrix(model.som_, expanded=True, ax=axes[1])
plot.hits(model.som_, X, ax=axes[2])
plot.pies(model.som_, X, cultivar, ax=axes[3])
plot.plane(model.som_, "proline", ax=axes[4])
plot.clusters(model, ax=axes[5])
plot.save(axes[0], folder / "plots-wine.png", dpi=75)
plot.save(plot.planes(model.som_, order="similarity"), folder / "plots-planes.png", dpi=65)

digits = load_digits()
som = SOM((10, 12), scale=None).fit(digits.data)
axes = sheet(1, 3, 3.2)
plot.tiles(som, ax=axes[0])
plot.labels(som, digits.data, digits.target, name="digit", ax=axes[1])
fewer_sevens = (digits.target != 7) | (np.arange(len(digits.data)) % 5 == 0)
plot.drift(som, digits.data[fewer_sevens], digits.data, ax=axes[2])
plot.save(axes[0], folder / "plots-digits.png", dpi=75)
print(metrics.drift(som, digits.data[fewer_sevens], digits.data))

shear = np.array([[1, 0], [0.7, 1]])  # in a square the two columns would be unrelated
points = np.random.default_rng(0).random((1500, 2)) @ shear
x, y = Grid((12, 12)).positions.T / 11
bow_tie = np.column_stack([x, 0.5 + (y - 0.5) * (2 * x - 1)]) @ shear
maps = [SOM((12, 12)), SOM((12, 12), init=bow_tie, radius=(1, 0.6)), SOM((12, 12), radius=(6, 3))]
axes = sheet(1, 3, 3.6)
for som, ax in zip(maps, axes, strict=True):
    diagnosis = metrics.diagnose(som.fit(points), points)
    plot.net(som, points, ax=ax).set(title=diagnosis.verdict.split(". ")[0], xlabel="", ylabel="")
    print(diagnosis)
plot.save(axes[0], folder / "judging-verdicts.png", dpi=65)

for path in (
    folder / f"{name}.png" for name in ("plots-wine", "plots-planes", "plots-digits", "judging-verdicts")
):
    Image.open(path).convert("RGB").quantize(256).save(path, optimize=True)  # a third of the size
