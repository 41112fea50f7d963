"""What the commands do about large tables: streaming, checkpoints, a cluster, a GPU."""

import operator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from .. import tables
from ..tables.limits import SHEET_ROWS
from .options import flattened
from .terminal import print_note

_SECONDS_TO_CONNECT = 10


@dataclass(frozen=True, kw_only=True)
class ScaleOptions:
    """Where and how a long run is done. None of these changes the map.

    Parameters
    ----------
    checkpoint
        Save each epoch to this file; the same command then goes on after a break.
    scheduler
        Train on the running Dask cluster at this address. Its workers read the table at the same path.
    device
        Where to train: cpu, cuda, cuda:1 or mps.
    """

    checkpoint: Path | None = None
    scheduler: str | None = None
    device: str = "cpu"

    def check(self, table: Path, animate: Path | None) -> None:
        """Refuse what cannot work, before the table is read."""
        from ..estimators.inputs import check_device

        if self.checkpoint is not None and animate is not None:
            raise ValueError("--animate needs the whole run, so it cannot go on from a --checkpoint.")
        if self.scheduler is not None and self.device != "cpu":
            raise ValueError("--scheduler trains on the workers' CPUs, so it takes no --device.")
        if self.scheduler is not None and str(table) == "-":
            raise ValueError("The workers of --scheduler cannot read standard input. Name a file.")
        check_device(self.device)


Scale = Annotated[ScaleOptions, flattened("Long runs", 4)]
NO_SCALE = ScaleOptions()


def use_threads(jobs: int | None) -> None:
    """Hold the reading and writing of tables to `--jobs` too."""
    if jobs is not None:
        import pyarrow

        from ..checks import job_count
        from ..engine.threads import thread_count

        pyarrow.set_cpu_count(thread_count(job_count(jobs)))


def streams(table: Path, obstacle: str | None, scheduler: str | None = None) -> bool:
    """Whether to read the table in pieces. `obstacle` says what needs all the rows at once."""
    if obstacle is None:
        return tables.is_large(table)
    if scheduler is not None or tables.files_of(table) != [table.expanduser()]:
        raise ValueError(f"{obstacle} all the rows in memory, from a single file.")
    if tables.is_large(table):
        print_note(f"{obstacle} all the rows in memory, so {table} is read whole rather than in pieces.")
    return False


def refuse_long_workbook(table: Path, reading: "tables.TableOptions") -> None:
    """Count the rows of a large table only until it is clear that no sheet holds them."""
    n_rows = 0
    for piece in tables.read_chunks(table, reading) if tables.is_large(table) else ():
        if (n_rows := n_rows + len(piece)) > SHEET_ROWS:
            raise ValueError(
                f"An Excel sheet holds {SHEET_ROWS:,} rows, and {table} has more. Write .csv or .parquet."
            )


def connected(scheduler: str | None) -> AbstractContextManager[Any]:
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


def rows_on_cluster(survey: Any) -> Any:
    """The features of all rows as a Dask frame, which the workers read for themselves and keep."""
    import dask.dataframe

    like = survey.selection.frame.iloc[:0]
    return dask.dataframe.from_map(
        operator.call, survey.readers(), meta=like, enforce_metadata=False
    ).persist()
