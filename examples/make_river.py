"""Write a made-up survey of 120 river sites: counts of ten fish, and the water at all but twenty of them."""

from pathlib import Path

import numpy as np
import pandas as pd

rng = np.random.default_rng(0)
downstream, pollution = np.sort(rng.uniform(size=120)), rng.beta(1, 2, 120)
fish = ["trout", "bullhead", "minnow", "grayling", "dace", "barbel", "chub", "roach", "bream", "carp"]
suitable = np.exp(-(((downstream[:, None] - np.linspace(0, 1, 10)) / 0.22) ** 2))
counts = rng.poisson(40 * suitable * np.exp(-pollution[:, None] * np.tile([4, 0.3], 5)))
water = pd.DataFrame(
    {
        "temperature": 8 + 11 * downstream + rng.normal(0, 0.7, 120),
        "oxygen": 12 - 2 * downstream - 6 * pollution + rng.normal(0, 0.3, 120),
        "nitrate": 2 + 25 * pollution + rng.normal(0, 0.8, 120),
    }
).round(1)
water.iloc[::6] = np.nan
table = pd.DataFrame(counts, columns=fish).add_prefix("fish.").join(water.add_prefix("water."))
table.to_csv(Path(__file__).with_name("river.csv"), index=False)
