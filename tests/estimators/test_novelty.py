import naive
import numpy as np
import pandas as pd
import pytest

from somkit import SOM


@pytest.mark.parametrize("options", [{}, {"n_epochs": 10}, {"algorithm": "online"}, {"metric": "manhattan"}])
@pytest.mark.parametrize("n_rows", [400, 5000])
def test_about_one_in_a_hundred_new_rows_passes(options, n_rows):
    passed = []
    for seed in range(4):
        rows = naive.blobs(n_rows + 5000, 8, seed)
        scores = SOM(random_state=0, **options).fit(rows[:n_rows]).novelty(rows[n_rows:])
        passed.append([(scores > 0.99).mean(), (scores > 0.5).mean()])
    rare, half = np.mean(passed, axis=0)
    assert 0.004 < rare < 0.025
    assert 0.4 < half < 0.65


def test_a_strange_row_scores_high_and_its_column_is_named():
    frame = pd.DataFrame(naive.blobs(500, 3), columns=list("abc")).assign(kind=["x", "y"] * 250)
    som, strange = SOM().fit(frame), frame.head(3).assign(b=[60, 600, 6000])
    scores, shares = som.novelty(strange), som.novelty_by_column(strange)
    assert 0.99 < scores[0] < scores[1] < scores[2] <= 1
    assert shares.shape == (3, 4)
    assert (shares[:, 1] > 0.8).all()
    np.testing.assert_allclose(shares.sum(axis=1), 1)


def test_a_map_from_a_codebook_needs_calibrating():
    rows = naive.blobs(6000, 3)
    som = SOM.from_codebook(rows[:20], (4, 5))
    with pytest.raises(ValueError, match="calibrate_novelty"):
        som.novelty(rows)
    assert (som.calibrate_novelty(rows[20:3000]).novelty(rows[3000:]) > 0.9).mean() == pytest.approx(
        0.1, abs=0.02
    )


def test_a_stream_calibrates_as_it_goes():
    rows, som = naive.blobs(20_000, 5), SOM((6, 6))
    for chunk in np.split(rows[:15_000], 30):
        som.partial_fit(chunk)
    assert 0.004 < (som.novelty(rows[15_000:]) > 0.99).mean() < 0.02
