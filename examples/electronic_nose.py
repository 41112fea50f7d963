"""An electronic nose: name the gas, estimate its concentration, and notice a gas that was never taught.

    python examples/electronic_nose.py [gas_sensors.npz] [--picture nose.png]

Without a file it simulates sixteen sensors. The file is the Gas Sensor Array Drift set of Vergara and
others (2012, UCI Machine Learning Repository), as arrays named X (a row a sniff), gas and ppm.
"""

import argparse

import numpy as np
import pandas as pd
from sklearn.frozen import FrozenEstimator

from somkit import SOMClassifier, SOMRegressor, plot

GASES = ["acetaldehyde", "acetone", "ammonia", "ethanol", "ethylene", "toluene"]


def simulate(n_sniffs=3000, n_sensors=16):
    """Made-up sensors: each responds to every gas by its own power law, and to the humidity."""
    rng = np.random.default_rng(0)
    gas, ppm = rng.integers(len(GASES), size=n_sniffs), rng.uniform(20, 300, n_sniffs)
    sensitivity = rng.lognormal(0, 0.25, (len(GASES), n_sensors))
    humidity = rng.normal(size=(n_sniffs, 1)) * rng.normal(0.05, 0.05, n_sensors)
    readings = sensitivity[gas] * ppm[:, None] ** rng.uniform(0.3, 0.6, n_sensors)
    return readings * rng.lognormal(humidity, 0.08), np.array(GASES)[gas], ppm


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", nargs="?")
    parser.add_argument(
        "--unknown", default="ammonia", choices=GASES, help="the gas to leave out of training"
    )
    parser.add_argument("--picture", help="where to draw the map of gases")
    options = parser.parse_args()
    if options.file:
        with np.load(options.file) as arrays:
            readings, gas, ppm = arrays["X"], arrays["gas"], arrays["ppm"]
    else:
        readings, gas, ppm = simulate()
    X = pd.DataFrame(readings).rename(columns=lambda place: f"reading {place + 1}")
    unknown, even = gas == options.unknown, np.arange(len(X)) % 2 == 0
    train, test = ~unknown & even, ~unknown & ~even

    nose = SOMClassifier(random_state=0).fit(X[train], pd.Series(gas, name="gas")[train])
    print(f"Taught {', '.join(nose.classes_)} from {train.sum():,} sniffs.")
    print(f"New sniffs named correctly: {nose.score(X[test], gas[test]):.1%}")

    # The same map can carry a second predictor.
    meter = SOMRegressor(FrozenEstimator(nose.som_)).fit(X[train], ppm[train])
    print(f"Median error of the concentration: {np.median(abs(meter.predict(X[test]) - ppm[test])):.1f} ppm")

    # A classifier names one of the gases it knows, whatever it smells. Novelty says when not to believe it.
    alarms = nose.som_.novelty(X) > 0.99
    print(f"Alarms on the taught gases: {alarms[test].mean():.1%}")
    print(f"Alarms on {options.unknown}, which was never taught: {alarms[unknown].mean():.1%}")
    blame = pd.Series(nose.som_.novelty_by_column(X[unknown]).mean(axis=0), X.columns)
    print(f"It stands out most in {', '.join(blame.nlargest(3).index)}.")

    if options.picture:
        plot.save(plot.predictions(nose), options.picture)


if __name__ == "__main__":
    main()
