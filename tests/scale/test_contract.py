"""What holds wherever the rows live and whatever computes: the map and the winners are those in memory."""

from dataclasses import replace

import naive
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from somkit import SOM
from somkit.engine.tally import tally
from somkit.metrics import drift, topographic_error

NO_TORCH = "PyTorch is not installed; it is not part of the dev extra"


def _frame(rows):
    return pd.DataFrame(rows).add_prefix("x")


def _memory_map(rows, folder, _):
    np.save(folder / "rows.npy", rows)
    return np.load(folder / "rows.npy", mmap_mode="r"), "cpu"


def _parquet_files(rows, folder, _):
    for number, part in enumerate(np.array_split(rows, 3)):
        _frame(part).to_parquet(folder / f"part-{number}.parquet", row_group_size=1000)
    return str(folder / "part-*.parquet"), "cpu"


def _csv(rows, folder, _):
    # An empty line would be no row at all, so missing cells are spelled out.
    _frame(rows.astype(np.float64)).to_csv(folder / "rows.csv", index=False, na_rep="NA")
    return folder / "rows.csv", "cpu"


def _dask_array(rows, _, request):
    request.getfixturevalue("client")
    import dask.array

    third = len(rows) // 3
    return dask.array.from_array(rows, chunks=((third, 0, len(rows) - third), 4)), "cpu"


def _dask_frame(rows, _, request):
    request.getfixturevalue("client")
    import dask.dataframe

    parts = [rows[:0], *np.array_split(rows, 2)]
    return dask.dataframe.from_map(pd.DataFrame.copy, [_frame(part) for part in parts]), "cpu"


def _on(device, **changes):
    def place(rows, _, request):
        torch = pytest.importorskip("torch", reason=NO_TORCH)
        from somkit.engine.torch import Device

        try:
            found = Device.named(device)
        except ValueError:
            pytest.skip(f"There is no {device} device")
        patch = request.getfixturevalue("monkeypatch").setattr
        if changes.get("narrow"):
            patch(Device, "named", lambda _: replace(found, wide=torch.float32))
        if changes.get("cramped"):
            patch(Device, "free_bytes", lambda _: 1 << 19 if len(rows) > 5000 else 1 << 16)
        return torch.tensor(rows, device=None if changes or device == "mps" else found.place), device

    return place


def _sparse(rows, _, request):
    request.getfixturevalue("always_sparse")
    return sparse.csr_array(rows), "cpu"


PLACES = {
    "memory map": _memory_map,
    "parquet files": _parquet_files,
    "csv": _csv,
    "sparse": _sparse,
    "sparse, made dense": lambda rows, *_: (sparse.csr_array(rows), "cpu"),
    "dask array": _dask_array,
    "dask frame": _dask_frame,
    "torch": _on("torch:cpu"),
    "torch, in blocks": _on("torch:cpu", cramped=True),
    "torch, float32 only": _on("torch:cpu", narrow=True),
    "cuda": _on("cuda"),
    "mps": _on("mps"),
}


@pytest.fixture(params=PLACES)
def place(request, tmp_path, small_pieces, monkeypatch):
    """Puts rows there, and returns `X` and the device."""
    monkeypatch.setattr("somkit.tables.splitting.CHUNK_BYTES", 1 << 17)
    monkeypatch.setattr("somkit.tables.splitting.CHUNK_CELLS", 1 << 13)
    monkeypatch.setattr("somkit.tables.chunks.LARGE_BYTES", 1 << 13)

    def put(rows):
        return PLACES[request.param](rows, tmp_path, request)

    put.is_narrow = request.param in ("torch, float32 only", "mps")
    return put


def sorted_groups(n_rows, n_features=6, gaps=0.0):
    rng = np.random.default_rng(n_rows)
    rows = 3 * rng.normal(size=(5, n_features))[np.sort(rng.integers(5, size=n_rows))]
    rows += rng.normal(size=rows.shape)
    rows[:, 1:][rng.random((n_rows, n_features - 1)) < 0.3] = 0
    rows[rng.random(rows.shape) < gaps] = np.nan
    if gaps:
        rows[7] = np.nan
    return rows


FITS = {
    "defaults, sampled epochs": (9000, 0, False, {"shape": (5, 6)}),
    "torus, weights, gaps": (
        1500,
        0.1,
        True,
        {"shape": (4, 6), "wrap": True, "n_epochs": 3, "init": "sample"},
    ),
    "cosine, gaps": (1500, 0.05, False, {"metric": "cosine", "topology": "rectangular", "n_epochs": 2}),
}


@pytest.mark.parametrize("case", FITS)
def test_the_map_is_the_one_from_memory(place, case):
    n_rows, gaps, weighted, parameters = FITS[case]
    rows = sorted_groups(n_rows, gaps=gaps)
    weights = np.random.default_rng(0).integers(4, size=n_rows) if weighted else None
    X, device = place(rows)
    expected = SOM(**parameters, random_state=0).fit(rows, sample_weight=weights)
    som = SOM(**parameters, random_state=0, device=device).fit(X, sample_weight=weights)
    score = som.score(X, sample_weight=weights)
    assert score == pytest.approx(expected.score(rows, sample_weight=weights), rel=1e-3)
    if not place.is_narrow:  # sums in float32 move a few rows to another winner
        np.testing.assert_allclose(som.codebook_, expected.codebook_, atol=1e-9)
        np.testing.assert_allclose(som.detector_.normal, expected.detector_.normal, atol=1e-7)


def test_novelty_and_drift_are_those_from_memory(place, short_stretches):
    rows = sorted_groups(600, gaps=0.02)
    som = SOM((4, 5), n_epochs=3).fit(rows)
    new = rows + 5 * (np.arange(600)[:, None] % 60 == np.arange(6))
    expected, (X, device) = som.novelty(new), place(new)
    np.testing.assert_allclose(np.asarray(som.set_params(device=device).novelty(X)), expected, atol=1e-6)
    assert 0.03 < drift(som, X, rows).unusual == pytest.approx((expected > 0.99).sum() / 599)


@pytest.mark.filterwarnings("ignore:invalid value:RuntimeWarning:naive")
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan", "chebyshev"])
def test_winners_are_those_of_brute_force(place, metric):
    rows = sorted_groups(300, gaps=0.05)
    rows[8] = 0
    codebook = np.nan_to_num(rows[10:70], nan=1.0)
    codebook[40:50] = codebook[:10] * (1 + 1e-5 * np.arange(6))
    codebook[50:] = codebook[10:20]
    X, device = place(rows)
    som = SOM.from_codebook(codebook, (6, 10), metric=metric, device=device)
    units, distances = som.winners(X, 3)
    naive.assert_winners(units[:, 0] if place.is_narrow else (units, distances), rows, codebook, metric)
    assert units[:, 0].max() < 50  # an exact tie goes to the lower unit
    np.testing.assert_array_equal(np.asarray(som.predict(X)), units[:, 0])
    counted = tally(som.search_, som.rows(X), som.grid_)
    np.testing.assert_array_equal(counted.hits, np.bincount(units[:, 0] + 1, minlength=61)[1:])
    assert counted.topographic_error == pytest.approx(topographic_error(som.set_params(device="cpu"), rows))


@pytest.mark.parametrize(("offset", "dtype"), [(1.7e9, np.float64), (1e6, np.float32)])
def test_a_large_offset_costs_nothing(place, offset, dtype):
    rows = (sorted_groups(400) + offset).astype(dtype)
    X, device = place(rows)
    expected = SOM((3, 4), n_epochs=1).fit(rows)
    som = SOM((3, 4), n_epochs=1, device=device).fit(X)
    np.testing.assert_allclose(som.codebook_ - offset, expected.codebook_ - offset, atol=1e-4)
    naive.assert_winners(np.asarray(som.predict(X)), rows, som.codebook_, scale=som.space_.scale)


def test_infinity_is_named(place):
    rows = sorted_groups(400)
    som = SOM((2, 2), n_epochs=1).fit(rows)
    rows[333, 2] = np.inf
    X, device = place(rows)
    # Files count their rows from 1, each for itself, and a header is a row.
    for method in (som.set_params(device=device).winners, som.fit):
        with pytest.raises(ValueError, match=r"Row (333|335|67)\b.*column '?x?2.*infinit"):
            method(X)
