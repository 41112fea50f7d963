import errno
from itertools import islice

import numpy as np
import pytest
from scipy import sparse

from somkit import SOM

ROWS = np.random.default_rng(0).normal(size=(9000, 3))


def broken_run(som, X, path, n_epochs):
    run = som.iter_fit(X, checkpoint=path)
    list(islice(run, n_epochs + 1))
    run.close()


@pytest.mark.parametrize("n_epochs", [1, 16, 18, 23])
def test_a_broken_run_ends_with_the_same_map(tmp_path, n_epochs):
    som, path = SOM((3, 4), conscience=True, random_state=1), tmp_path / "run"
    whole = SOM(**som.get_params()).fit(ROWS)
    broken_run(som, ROWS, path, n_epochs)
    snapshots = list(som.set_params(n_jobs=1).iter_fit(ROWS, checkpoint=path, n_snapshots=1))
    assert sum(np.isnan(snapshot.learning_rate) for snapshot in snapshots) == 24 - min(n_epochs, 23)
    np.testing.assert_array_equal(som.codebook_, whole.codebook_)
    np.testing.assert_array_equal(som.detector_.normal, whole.detector_.normal)
    np.testing.assert_equal(som.history_, whole.history_)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_other_data_and_options_are_refused(tmp_path, form):
    som, path = SOM((3, 4), n_epochs=3), tmp_path / "run"
    broken_run(som, form(ROWS), path, 1)
    saved, nudged = path.read_bytes(), ROWS.copy()
    nudged[4321, 1] += 1e-12
    for rows, weights in [(nudged, None), (ROWS[::-1], None), (ROWS, np.arange(9000))]:
        with pytest.raises(ValueError, match="from other data"):
            som.fit(form(rows), sample_weight=weights, checkpoint=path)
    with pytest.raises(ValueError, match="other options: n_epochs"):
        som.set_params(n_epochs=4).fit(form(ROWS), checkpoint=path)
    assert path.read_bytes() == saved


def test_a_checkpoint_of_other_automatic_epochs_is_refused(tmp_path, monkeypatch):
    broken_run(som := SOM((3, 4)), ROWS, path := tmp_path / "run", 1)
    monkeypatch.setattr("somkit.migrations.checkpoints.COURSE", 0)
    with pytest.raises(ValueError, match=r"another release.*Delete it"):
        som.fit(ROWS, checkpoint=path)


def test_a_file_that_is_no_checkpoint_is_kept(tmp_path):
    (path := tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(ValueError, match="not a checkpoint"):
        SOM((3, 4)).fit(ROWS, checkpoint=path)
    assert path.read_text() == "mine"


def test_a_full_disk_keeps_the_last_checkpoint(tmp_path, monkeypatch):
    som, path = SOM((3, 4), n_epochs=3), tmp_path / "run"
    broken_run(som, ROWS, path, 1)
    saved = path.read_bytes()

    def fill_the_disk(file, **_):
        file.write(b"PK")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(np, "savez", fill_the_disk)
    with pytest.raises(OSError, match=r"No space.*run"):
        som.fit(ROWS, checkpoint=path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [saved]


def test_online_training_says_that_it_has_none(tmp_path):
    with pytest.raises(ValueError, match="batch"):
        SOM((3, 4), algorithm="online").fit(ROWS, checkpoint=tmp_path / "run")


def test_the_checksum_does_not_depend_on_the_blocks(tmp_path):
    da = pytest.importorskip("dask.array")
    broken_run(som := SOM((3, 4), n_epochs=3), ROWS, path := tmp_path / "run", 1)
    assert next(som.iter_fit(da.from_array(ROWS, 1234), checkpoint=path)).progress > 0
