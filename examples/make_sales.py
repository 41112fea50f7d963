"""Write sales.csv: 3,000 made-up sales in twelve shops. The six shops in malls sell more clothes."""

import numpy as np
import pandas as pd

rng = np.random.default_rng(0)
shop = rng.integers(1, 13, 3000)
kind = rng.binomial(2, np.where(shop > 6, 0.55, 0.35))
sales = pd.DataFrame(6 * np.eye(3)[kind] + rng.normal(9, 1, (3000, 3)), columns=["food", "drink", "clothes"])
sales = sales.assign(shop=[f"shop {n}" for n in shop], site=np.where(shop > 6, "mall", "town"))
sales.round(2).to_csv("sales.csv", index=False)
