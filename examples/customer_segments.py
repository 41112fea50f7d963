"""Customer segments, then portfolios that no account manager finds too large. The customers are made up."""

import numpy as np
import pandas as pd
from sklearn.frozen import FrozenEstimator

from somkit import SOMClustering, plot

rng = np.random.default_rng(0)
kind = rng.choice(3, 2000, p=[0.55, 0.3, 0.15])
customers = pd.DataFrame(
    {
        "basket_eur": rng.normal(np.array([25, 90, 160])[kind], np.array([6, 14, 20])[kind]),
        "orders_a_year": rng.poisson(np.array([30, 6, 22])[kind]),
        "age": rng.normal(np.array([29, 55, 42])[kind], 6).round(),
        "channel": np.where(rng.random(2000) < np.array([0.9, 0.15, 0.5])[kind], "app", "shop"),
    }
)
customers.loc[rng.random(2000) < 0.1, "age"] = np.nan

segments = SOMClustering().fit(customers)
print("Segments", segments.describe().round(2).to_string(), sep="\n")

portfolios = SOMClustering(som=FrozenEstimator(segments.som_), max_size=250).fit(customers)
print("\nPortfolios of at most 250", portfolios.describe(n_traits=2).round(2).to_string(), sep="\n")

plot.save(plot.clusters(segments), "customer_segments.png")
print("\nSaved customer_segments.png")
