"""Checks each kernel of the engine against the naive oracle, on whatever processor runs it. Prints LANES."""

import naive
import numpy as np
from screens import in_full, projected, pruned

from somkit import SOM
from somkit.engine import plain
from somkit.engine.kernels.vector import LANES

plain.budget = plain.Budget(0)
for n_features, screen in (3, in_full), (70, in_full), (9, pruned), (70, projected):
    rows = naive.blobs(1000, n_features)
    for metric in "euclidean", "cosine", "manhattan", "chebyshev":
        for given in rows[-200:], naive.with_gaps(rows[-200:], 0.05):
            with screen():
                found = SOM.from_codebook(rows[:650], (25, 26), metric=metric).winners(given, 2)
            naive.assert_winners(found, given, rows[:650], metric)

influence = naive.neighborhood("gaussian", naive.grid_distances((3, 37), "hexagonal", False), 2)
expected = rows[:111]
som = SOM.from_codebook(expected, (3, 37), radius=2, learning_rate=0.3).partial_fit(rows[200:230])
for row in rows[200:230]:
    expected = naive.online_step(row, expected, influence, 0.3)
np.testing.assert_allclose(som.codebook_, expected, atol=1e-9)
print(LANES)
