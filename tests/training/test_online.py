import naive
import numpy as np
import pytest

import somkit
from somkit import SOM, Schedule, metrics


@pytest.mark.parametrize(
    ("topology", "wrap"), [("hexagonal", False), ("hexagonal", True), ("rectangular", "columns")]
)
@pytest.mark.parametrize("neighborhood", ["gaussian", "bubble", "cone", "epanechnikov"])
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan", "chebyshev"])
def test_steps_equal_the_naive_ones(topology, wrap, neighborhood, metric):
    points, shape = naive.blobs(116, 9), (4, 19)
    rows, expected = naive.with_gaps(points[:40], 0.05), points[40:]
    rows[7] = np.nan
    options = {"topology": topology, "wrap": wrap, "neighborhood": neighborhood, "metric": metric}
    decay = Schedule(steps_per_unit=1)
    som = SOM(
        shape, radius=(4, 1), learning_rate=(0.5, 0.1), decay=decay, init=expected, scale=None, **options
    )
    distances = naive.grid_distances(shape, topology, wrap)
    expected = naive.unit_length(expected) if metric == "cosine" else expected
    for row, radius, rate in zip(rows, np.geomspace(4, 1, 76), np.geomspace(0.5, 0.1, 76), strict=False):
        expected = naive.online_step(
            row, expected, naive.neighborhood(neighborhood, distances, radius), rate, metric
        )
    np.testing.assert_allclose(som.partial_fit(rows).codebook_, expected, atol=1e-9)


def test_fit_in_float32_takes_the_same_steps():
    row, start = naive.blobs(1, 9), naive.blobs(35, 9, seed=1)
    som = SOM(
        (5, 7), algorithm="online", n_epochs=5, radius=1.5, learning_rate=0.2, init=start, scale=None
    ).fit(row)
    influence = naive.neighborhood("gaussian", naive.grid_distances((5, 7), "hexagonal", False), 1.5)
    for _ in range(5):
        start = naive.online_step(row[0], start, influence, 0.2)
    np.testing.assert_allclose(som.codebook_, start, atol=1e-4)


def test_the_decay_goes_on_across_chunks_and_files_and_fit_resets_it(tmp_path):
    rows = naive.blobs(900, 3)
    options = {"shape": (4, 4), "init": rows[:16], "scale": None, "radius": (3, 0.5), "random_state": 0}
    som = SOM(**options)
    for chunk in np.split(rows, 3):
        somkit.save(som.partial_fit(chunk), tmp_path / "map.som")
        som = somkit.load(tmp_path / "map.som")
    assert (np.diff(som.history_["radius"]) < 0).all()
    np.testing.assert_allclose(som.codebook_, SOM(**options).partial_fit(rows).codebook_, atol=1e-9)
    assert som.fit(rows).history_["radius"][0] == 3
    assert som.partial_fit(rows).history_["radius"][-1] == 0.5


@pytest.mark.parametrize("algorithm", ["batch", "online"])
def test_the_mexican_hat_stays_within_the_data(algorithm):
    rows = np.random.default_rng(0).random((100, 2))
    som = SOM((6, 6), algorithm=algorithm, neighborhood="mexican_hat", radius=2, n_epochs=10, random_state=0)
    assert np.abs(som.fit(rows).codebook_ - 0.5).max() <= 0.5


def test_weights_decide_how_often_a_row_is_presented():
    rows = np.repeat([[0.0], [1.0], [50.0]], 100, axis=0)
    som = SOM((1, 1), algorithm="online", n_epochs=60, learning_rate=(0.1, 0.001), random_state=0)
    assert som.fit(rows, sample_weight=np.repeat([1, 3, 0], 100)).codebook_[0, 0] == pytest.approx(
        0.75, abs=0.03
    )


def test_tight_groups_far_apart_are_resolved():
    rng = np.random.default_rng(0)
    rows = rng.random((2000, 2)) * 1e-3 + rng.integers(0, 2, (2000, 1)) * 1e6
    som = SOM(
        (1, 40), algorithm="online", neighborhood="bubble", radius=(3, 0.5), init="sample", random_state=0
    )
    assert np.median(som.fit(rows).winners(rows)[1]) / som.space_.scale[0] < 2e-4


def test_a_column_of_weight_zero_is_still_learnt():
    x = np.random.default_rng(0).random(500)
    som = SOM((1, 10), algorithm="online", init="uniform", feature_weights=[1, 0], random_state=0)
    codebook = som.fit(np.column_stack([x, 1000 * x])).codebook_
    np.testing.assert_allclose(codebook[:, 1], 1000 * codebook[:, 0], atol=1)


def test_history_has_each_epoch_of_a_long_run():
    rows = naive.blobs(7000, 3)
    som = SOM((5, 5), algorithm="online", n_epochs=7, learning_rate=(0.3, 1e-5), random_state=0).fit(rows)
    assert len(som.history_["radius"]) == 7
    assert som.history_["quantization_error"][-1] == pytest.approx(
        metrics.quantization_error(som, rows), rel=0.01
    )


@pytest.mark.parametrize("algorithm", ["batch", "online"])
def test_snapshots_do_not_change_the_map(algorithm):
    rows = naive.blobs(300, 3)
    som = SOM(algorithm=algorithm, random_state=0)
    snapshots = list(som.iter_fit(rows, n_snapshots=20))
    assert len(snapshots) > 20
    assert (snapshots[0].progress, snapshots[-1].progress) == (0, 1)
    assert som.codebook_.tobytes() == SOM(algorithm=algorithm, random_state=0).fit(rows).codebook_.tobytes()


@pytest.mark.parametrize("n_features", [40, 41])
def test_ties_go_to_the_lowest_unit_on_a_map_that_is_swept_both_ways(n_features):
    rows, expected = naive.blobs(12, n_features), np.tile(naive.blobs(20, n_features), (10, 1))
    som = SOM((10, 20), neighborhood="bubble", radius=0.5, learning_rate=1, init=expected, scale=None)
    for row in rows:
        expected = naive.online_step(row, expected, np.eye(200), 1)
    np.testing.assert_allclose(som.partial_fit(rows).codebook_, expected, atol=1e-9)
