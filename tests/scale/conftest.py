import pytest

from somkit.columns import chunked
from somkit.tables import chunks, splitting


@pytest.fixture
def small_pieces(monkeypatch):
    """Cut files of a few hundred rows as a large one would be cut."""
    monkeypatch.setattr(splitting, "CHUNK_BYTES", 8192)
    monkeypatch.setattr(splitting, "CHUNK_CELLS", 512)
    monkeypatch.setattr(chunks, "LARGE_BYTES", 8192)


@pytest.fixture
def short_stretches(monkeypatch):
    """Work through a few thousand rows as through many millions."""
    monkeypatch.setattr(chunked, "CHUNK_ROWS", 230)


@pytest.fixture
def always_sparse(monkeypatch):
    """Search even narrow sparse rows as wide ones are searched."""
    monkeypatch.setattr("somkit.engine.sparse._DENSE_FEATURES", 0)
    monkeypatch.setattr("somkit.engine.sparse._DENSE_FEATURES_A_CELL", 0)


@pytest.fixture(scope="session")
def cluster():
    """Two worker processes. Everything binds to 127.0.0.1, the status pages too."""
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    scheduler = {"cls": distributed.Scheduler, "options": {**local, "port": 0}}
    worker = {"cls": distributed.Nanny, "options": {**local, "nthreads": 1, "silence_logs": 50}}
    with distributed.SpecCluster({0: worker, 1: worker}, scheduler, silence_logs=50) as running:
        yield running


@pytest.fixture
def client(cluster):
    from distributed import Client

    with Client(cluster) as connected:
        yield connected
