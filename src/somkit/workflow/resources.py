"""What a run works with: threads, or a Dask cluster."""

import operator
from contextlib import AbstractContextManager, nullcontext

import pyarrow as pa

from ..checks import job_count
from ..data import adapters
from ..data.dataset import Dataset
from ..data.files import TableRows
from ..engine.threads import thread_count

_SECONDS_TO_CONNECT = 10


def use_threads(jobs: int | None) -> None:
    """Hold the reading and writing of tables to `jobs` threads too."""
    if jobs is not None:
        pa.set_cpu_count(thread_count(job_count(jobs)))


def connected(scheduler: str | None) -> AbstractContextManager[object]:
    """Inside this block, Dask computes on that cluster."""
    if scheduler is None:
        return nullcontext()
    try:
        from distributed import Client
    except ImportError:
        raise ImportError("--scheduler needs an extra: pip install 'somkit[dask]'") from None
    try:
        client = Client(scheduler, timeout=_SECONDS_TO_CONNECT)
    except OSError:
        raise OSError(f"No Dask scheduler answers at {scheduler}.") from None
    if not client.nthreads():
        client.close()
        raise OSError(f"The Dask scheduler at {scheduler} has no workers.")
    return client


def on_cluster(rows: TableRows) -> Dataset:
    """The features of all rows, which the workers read for themselves and keep."""
    import dask.dataframe

    like = rows.selection.frame.iloc[:0]
    frame = dask.dataframe.from_map(operator.call, rows.readers(), meta=like, enforce_metadata=False)
    return adapters.read(frame.persist())
