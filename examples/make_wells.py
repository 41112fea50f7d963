"""Make up a groundwater survey, as a laboratory would report it: python make_wells.py [wells.csv]"""

import sys

import numpy as np
import pandas as pd

# The median of each column in four kinds of water, and where each kind is found.
WATERS = pd.DataFrame(
    {
        "latitude": [23.7, 24.6, 22.9, 23.0],
        "longitude": [90.2, 89.4, 89.6, 90.6],
        "depth_m": [30, 25, 45, 220],
        "As": [90, 0.6, 9, 1.2],
        "Fe": [6, 0.1, 2.5, 0.5],
        "Mn": [0.9, 0.4, 0.5, 0.05],
        "P": [1.4, 0.08, 0.7, 0.25],
        "SO4": [0.4, 9, 45, 1.5],
        "Ca": [85, 22, 110, 20],
        "Mg": [26, 8, 70, 12],
        "Na": [24, 15, 520, 190],
    },
    ["reduced", "oxic", "saline", "deep"],
)
SPREADS = {"depth_m": 0.3, "As": 0.9, "Fe": 0.7, "SO4": 0.7}
LIMITS = {"As": 0.5, "Fe": 0.05, "P": 0.1, "SO4": 0.2}

rng = np.random.default_rng(0)
wells = WATERS.iloc[rng.choice(4, 400, p=[0.35, 0.35, 0.15, 0.15])].reset_index(drop=True)
for name in WATERS:
    noise = rng.normal(size=len(wells))
    if name in ("latitude", "longitude"):
        wells[name] = (wells[name] + 0.3 * noise).round(3)
    else:
        values = wells[name] * np.exp(SPREADS.get(name, 0.4) * noise)
        limit = LIMITS.get(name, 0)
        wells[name] = [f"<{limit}" if value < limit else f"{float(f'{value:.3g}'):g}" for value in values]
wells.loc[rng.choice(len(wells), 12, replace=False), "depth_m"] = "-999"
wells.insert(0, "well", [f"W{number:03}" for number in rng.permutation(len(wells))])
wells.to_csv(sys.argv[1] if len(sys.argv) > 1 else "wells.csv", index=False)
