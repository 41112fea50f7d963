import numpy as np
import pandas as pd

import somkit
from somkit import SOM
from somkit.data.spool import Spool


def test_errors_are_streamed_beside_the_rows(small_pieces, tmp_path):
    rng = np.random.default_rng(0)
    rows, errors = rng.normal(size=(500, 3)), rng.uniform(0.1, 1, (500, 3))
    table = pd.DataFrame(np.hstack([rows, errors]), columns=["u", "g", "r", "e_u", "e_g", "e_r"])
    table.to_csv(path := tmp_path / "table.csv", index=False)
    expected = SOM((3, 3)).fit(rows, errors=errors)
    for som in SOM((3, 3)).fit(path, errors="e_*"), somkit.train(path, errors="e_*", shape=(3, 3)).som_:
        assert isinstance(som.dataset(path).table, Spool)
        np.testing.assert_allclose(som.codebook_, expected.codebook_)
        for units in som.predict(path), somkit.map_table(som, path)["unit"]:
            np.testing.assert_array_equal(units, expected.predict(rows, errors=errors))
