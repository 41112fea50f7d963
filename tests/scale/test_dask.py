import gc
import os
import signal

import numpy as np
import pandas as pd
import pytest

from somkit import SOM

da, dd = pytest.importorskip("dask.array"), pytest.importorskip("dask.dataframe")
dask, Client = pytest.importorskip("dask"), pytest.importorskip("distributed").Client
engine = pytest.importorskip("somkit.engine.dask")

ROWS = np.random.default_rng(0).normal(size=(3000, 4))


def test_results_are_lazy():
    som, seen = SOM((3, 4), n_epochs=2).fit(ROWS), []
    X = da.from_array(ROWS, chunks=((1000, 0, 2000), 4))
    X = X.map_blocks(lambda rows: seen.append(len(rows)) or rows, meta=ROWS[:0])
    results = {method: method(X) for method in (som.predict, som.transform, som.novelty)}
    assert not seen
    for method, result in results.items():
        assert result.shape == method(ROWS).shape
        np.testing.assert_array_equal(result.compute(), method(ROWS))


def test_categories_come_from_all_partitions_and_columns_by_name():
    frame = pd.DataFrame(
        {"x": ROWS[:, 0], "kind": np.repeat(["c", "a", None, "b"], 750), "on": ROWS[:, 1] > 0}
    )
    X = dd.from_pandas(frame, npartitions=12)
    som, expected = (SOM((3, 4), n_epochs=2).fit(rows) for rows in (X, frame))
    assert som.features_ == expected.features_
    np.testing.assert_allclose(som.codebook_, expected.codebook_, atol=1e-9)
    mapped = X.assign(unit=som.predict(X[["on", "kind", "x"]])).compute()
    np.testing.assert_array_equal(mapped["unit"], som.predict(frame))
    with pytest.raises(ValueError, match="lacks: 'kind'"):
        som.predict(X[["x", "on"]])
    with pytest.raises(ValueError, match="no rows"):
        som.fit(X[X.x > 100][["x"]])


@pytest.mark.parametrize("parameters", [{"algorithm": "online"}, {"conscience": True, "n_epochs": 2}])
def test_online_steps_fetch_the_same_rows(parameters):
    som, expected = (
        SOM((2, 2), **parameters, random_state=0).fit(X) for X in (da.from_array(ROWS, 900), ROWS)
    )
    np.testing.assert_allclose(som.codebook_, expected.codebook_, atol=1e-4)


def test_an_epochs_traffic_does_not_depend_on_the_rows(client, monkeypatch):
    from distributed.comm import tcp

    def counting(frames, *arguments, **options):
        sizes.append(sum(memoryview(frame).nbytes for frame in frames))
        return from_frames(frames, *arguments, **options)

    def one_epoch(n_rows):
        X = da.random.default_rng(0).normal(size=(n_rows, 4), chunks=(n_rows // 2, 4))
        run = SOM((3, 4), n_epochs=2).iter_fit(X, np.arange(n_rows) % 3)
        next(run), next(run), sizes.clear(), next(run)
        return sum(sizes)

    # The client and the scheduler live in this process, so all that they receive passes here.
    sizes, from_frames = [], tcp.from_frames
    monkeypatch.setattr(tcp, "from_frames", counting)
    assert 0 < one_epoch(1_000_000) < one_epoch(10_000) + 200_000  # heartbeats vary; the rows are 32 MB


def test_a_sample_is_fetched_once_and_a_large_one_stays(client, monkeypatch):
    source = SOM((2, 2), n_epochs=1).fit(ROWS).rows(da.from_array(ROWS, 700))
    fetches, fetch, rows = [], engine.Partitions._fetch, np.array([2999, 5, 5, 701])
    monkeypatch.setattr(engine.Partitions, "_fetch", lambda *given: fetches.append(1) or fetch(*given))
    for sample in source.take(rows), source.take(rows):  # by now the workers hold the partitions
        np.testing.assert_array_equal(sample.block(0, 4).rows, ROWS[rows])
        np.testing.assert_array_equal(sample.take(np.array([3])).block(0, 1).rows, ROWS[[701]])
    assert len(fetches) == 2
    monkeypatch.setattr(engine, "_MOST_FETCHED_CELLS", 100)
    sums = source.take(np.arange(0, 3000, 7)).add_up(lambda block: block.rows.sum(axis=0))
    np.testing.assert_allclose(sums, ROWS[::7].sum(axis=0))
    assert len(fetches) == 2


def test_a_client_that_is_not_the_default_will_do_and_is_left_with_nothing(cluster, monkeypatch):
    monkeypatch.setattr(engine, "_MOST_BYTES_IN_TASKS", 0)
    rows = np.tile(ROWS, (12, 1))
    with Client(cluster, set_as_default=False) as client, dask.config.set(scheduler=client):
        gc.disable()
        try:
            som = SOM((3, 4)).fit(da.from_array(rows, 3000))
            client.submit(int).result()  # by now the releases have been seen to
            assert not [key for key in client.futures if "Piece" in str(key)]
        finally:
            gc.enable()
    np.testing.assert_allclose(som.codebook_, SOM((3, 4)).fit(rows).codebook_, atol=1e-9)


def test_a_killed_worker_changes_nothing(client):
    weights = np.arange(len(ROWS)) % 3
    som = SOM((3, 4), n_epochs=4)
    expected = SOM((3, 4), n_epochs=4).fit(ROWS, sample_weight=weights)
    for epoch, _ in enumerate(som.iter_fit(da.from_array(ROWS, 300), weights)):
        if epoch == 2:
            busiest = max(held := client.has_what(), key=lambda worker: len(held[worker]))
            os.kill(client.run(os.getpid)[busiest], signal.SIGKILL)
    np.testing.assert_allclose(som.codebook_, expected.codebook_, atol=1e-9)
    client.wait_for_workers(2)
