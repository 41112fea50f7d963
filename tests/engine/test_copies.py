import numpy as np
import pytest

from somkit.engine.copies import distinct_rows


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_copies_are_found_in_the_order_of_the_table(dtype):
    rows = np.array([[2, np.nan], [0.0, 1], [2, -np.nan], [-1, 1], [-0.0, 1]], dtype, order="F")
    firsts, places = distinct_rows(rows)
    assert firsts.tolist() == [0, 1, 3]
    assert places.tolist() == [0, 1, 0, 2, 1]
