import sys

import naive
import numpy as np
import pytest
from scipy import sparse

from somkit import SOM, SOMClassifier, SOMRegressor, load, save

ROWS = np.random.default_rng(0).normal(size=(500, 5))


@pytest.fixture
def torch():
    return pytest.importorskip("torch", reason="PyTorch is not installed; it is not part of the dev extra")


@pytest.fixture
def device(torch):
    return "torch:cpu"


def hide_torch(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.delitem(sys.modules, "somkit.engine.torch", raising=False)


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    hide_torch(monkeypatch)
    with pytest.raises(ImportError, match=r"pip install 'somkit\[gpu\]'"):
        SOM(device="cuda").fit(ROWS)


def test_an_unknown_device_is_refused():
    with pytest.raises(ValueError, match="device must be"):
        SOM(device="gpu").fit(ROWS)


def test_nothing_falls_back_silently(torch):
    with pytest.raises(ValueError, match="'cuda:99' is not there"):
        SOM(device="cuda:99").fit(ROWS)
    with pytest.raises(ValueError, match="Online"):
        SOM(device="torch:cpu", algorithm="online").fit(ROWS)
    with pytest.raises(ValueError, match="Sparse"):
        SOM(device="torch:cpu").fit(sparse.csr_array(ROWS))


def test_the_model_loads_without_torch(torch, tmp_path, monkeypatch):
    som = SOM((3, 3), n_epochs=2, conscience=True, device="torch:cpu").fit(ROWS)
    units = som.predict(ROWS)
    save(som, tmp_path / "map.som")
    hide_torch(monkeypatch)
    np.testing.assert_array_equal(load(tmp_path / "map.som").predict(ROWS), units)


def test_tensors_of_any_kind_are_rows(torch):
    tensor = torch.tensor(ROWS, dtype=torch.bfloat16, requires_grad=True)
    expected = SOM((3, 3), n_epochs=2).fit(tensor.detach().float().numpy())
    np.testing.assert_array_equal(SOM((3, 3), n_epochs=2).fit(tensor).codebook_, expected.codebook_)


def test_the_device_settles_the_rows_itself_even_under_autocast(torch, monkeypatch):
    monkeypatch.setattr("somkit.engine.torch.TorchRows.plain", None)
    codebook = np.vstack([ROWS[:200] + 0.1, ROWS[:200] + 0.1 + 1e-6])
    som = SOM.from_codebook(codebook, (20, 20), device="torch:cpu")
    with torch.autocast("cpu", torch.bfloat16):
        naive.assert_winners(som.winners(ROWS, 2), ROWS, codebook)


@pytest.mark.parametrize("free", [0, -(1 << 30)])
def test_a_device_past_its_recommended_memory_still_trains(device, free, monkeypatch):
    monkeypatch.setattr("somkit.engine.torch.Device.free_bytes", lambda _: free)
    som, expected = SOM((3, 3), n_epochs=2, device=device).fit(ROWS), SOM((3, 3), n_epochs=2).fit(ROWS)
    np.testing.assert_allclose(som.codebook_, expected.codebook_, atol=1e-9)


def test_running_out_of_memory_names_the_remedy(device):
    rows = SOM((2, 2), n_epochs=1, device=device).fit(ROWS).rows(ROWS)
    with pytest.raises(MemoryError, match=r"is full\. Free some"):
        rows.add_up(lambda block: block.rows.planes.new_empty(1 << 56))


@pytest.mark.parametrize("estimator", [SOMClassifier, SOMRegressor])
def test_targets_and_weights_may_be_on_the_device(torch, device, estimator):
    arrays = ROWS, (ROWS[:, 0] > 0) + 1.0, 1.0 + np.arange(500) % 3
    # NumPy refuses a tensor with a gradient as it does one on a card.
    tensors = [torch.tensor(one, device=device.removeprefix("torch:"), requires_grad=True) for one in arrays]
    expected = estimator(SOM((3, 3), n_epochs=2), random_state=0).fit(*arrays)
    model = estimator(SOM((3, 3), n_epochs=2, device=device), random_state=0).fit(*tensors)
    np.testing.assert_allclose(model.predict(tensors[0]), expected.predict(ROWS), atol=1e-4)
    assert model.score(*tensors) == pytest.approx(expected.score(*arrays), abs=1e-4)
