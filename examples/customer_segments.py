"""Customer segments, then portfolios that no account manager finds too large. The customers are made up."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from sklearn.frozen import FrozenEstimator

from somkit import SOMClustering, metrics, plot

customers = pd.read_csv(Path(__file__).with_name("customers.csv"), index_col="customer")
features = customers.drop(columns="revenue_eur")

segments = SOMClustering(4, stability=True).fit(features)
print("Segments", segments.describe().round(2).to_string(), sep="\n")
print("\nRevenue", metrics.profile(segments, customers)["revenue_eur"].round(2).to_string(), sep="\n")

portfolios = SOMClustering(som=FrozenEstimator(segments.som_), max_size=150).fit(features)
print("\nPortfolios of at most 150", portfolios.describe(n_traits=2).round(2).to_string(), sep="\n")

figure = Figure((12, 4.6), layout="constrained")
left, right = figure.subplots(1, 2, width_ratios=[1, 1.1])
plot.clusters(segments, ax=left).get_legend().remove()
plot.profile(segments, ax=right)
plot.save(figure, "customer_segments.png", dpi=100)
print("\nSaved customer_segments.png")
