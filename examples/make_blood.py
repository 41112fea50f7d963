"""Write ten made-up samples of blood as FCS files in samples/, and sheet.csv, which gives their conditions.

The detectors have spillover, and the five stimulated samples have more NK cells. It needs somkit[fcs].
"""

from pathlib import Path

import flowio
import numpy as np
import pandas as pd

N_CELLS = 1000
DETECTORS = ["FITC-A", "PE-A", "APC-A", "BV421-A", "PE-Cy7-A"]
MARKERS = ["CD3", "CD4", "CD8", "CD19", "CD56"]
# How much of each marker the helper T cells, cytotoxic T cells, B cells, NK cells and monocytes carry.
TYPES = np.array([[1, 1, 0, 0, 0], [1, 0, 1, 0, 0], [0, 0, 0, 1, 0], [0, 0, 0, 0, 1], [0, 0.1, 0, 0, 0]])
SPILLOVER = np.eye(5) + 0.2 * np.eye(5, k=1) + 0.05 * np.eye(5, k=-1)

sheet = pd.DataFrame(
    {"file": [f"s{n}.fcs" for n in range(1, 11)], "condition": ["resting"] * 5 + ["stimulated"] * 5}
)
sheet.to_csv("sheet.csv", index=False)

rng = np.random.default_rng(0)
keywords = {"spillover": ",".join(map(str, [5, *DETECTORS, *SPILLOVER.ravel()]))}
Path("samples").mkdir(exist_ok=True)
for name, condition in sheet.values:
    shares = rng.dirichlet([160, 90, 50, 25 if condition == "resting" else 70, 60])
    dyes = TYPES[rng.choice(5, N_CELLS, p=shares)] * rng.lognormal(9, 0.5, (N_CELLS, 5))
    events = np.c_[rng.normal(8e4, 9e3, N_CELLS), dyes @ SPILLOVER + rng.normal(0, 80, dyes.shape)]
    with Path("samples", name).open("wb") as file:
        flowio.create_fcs(file, events.ravel(), ["FSC-A", *DETECTORS], ["", *MARKERS], keywords)
