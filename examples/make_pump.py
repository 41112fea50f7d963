"""Write three made-up days of a pump's sensors, a row every two minutes. On the third its filter clogs."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

N_ROWS = 720


def day(date: str, seed: int, clogs: bool) -> pd.DataFrame:
    rng, time = np.random.default_rng(seed), pd.date_range(date, periods=N_ROWS, freq="2min")
    demand, air, supply = lfilter([0.31], [1, -0.95], rng.normal(size=(3, N_ROWS + 100)))[:, 100:]
    clog = clogs * np.interp(time.hour + time.minute / 60, [13, 14, 19, 19.1], [0, 1, 1.3, 0])
    speed = 1450 + 60 * demand + 250 * ((time.hour >= 6) & (time.hour < 22))
    load = speed / 1450
    readings = {
        "speed": (speed, 4),
        "flow": (120 * load - 4 * clog, 0.8),
        "inlet_pressure": (1.2 + 0.05 * supply - 0.03 * clog, 0.02),
        "outlet_pressure": (1.2 + 0.05 * supply + 4 * load**2, 0.05),
        "current": (18 * load**2, 0.3),
        "bearing_temperature": (45 + 12 * load + 2 * air, 0.4),
        "vibration": (2 * load, 0.1),
    }
    noisy = {name: rng.normal(mean, noise).round(2) for name, (mean, noise) in readings.items()}
    return pd.DataFrame({"time": time, **noisy})


for number, name in enumerate(["monday", "tuesday", "wednesday"]):
    rows = day(f"2025-03-0{number + 3}", number, clogs=name == "wednesday")
    rows.to_csv(Path(__file__).with_name(f"pump-{name}.csv"), index=False)
