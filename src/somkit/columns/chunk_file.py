"""A temporary file of consecutive chunks of rows. It has no name, so it never stays behind."""

import mmap
import tempfile
import weakref
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd
import pyarrow as pa

from ..types import Indices, Numbers

type RowIndex = slice | Indices  # which rows
type Values = pd.Series | np.ndarray

_READ_AHEAD_BYTES = 1 << 17


class ChunkFile:
    """Each chunk is mapped only while it is read, since mapped pages count as the memory of the process."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.raw.close)
        self._places: list[tuple[int, int]] = []
        self._starts = [0]

    def __len__(self) -> int:
        return self._starts[-1]

    def append(self, n_rows: int, buffers: Iterable[memoryview | pa.Buffer]) -> None:
        """Add a chunk, whose bytes are those of `buffers`."""
        try:
            offset = self._file.seek(self._file.tell() + -self._file.tell() % mmap.ALLOCATIONGRANULARITY)
            size = sum(map(self._file.write, buffers))
            self._file.flush()
        except OSError as error:
            raise OSError(
                f"Cannot keep the rows in the temporary folder {tempfile.gettempdir()}: {error.strerror}. "
                "Set TMPDIR to a folder with more room."
            ) from None
        self._places.append((offset, size))
        self._starts.append(len(self) + n_rows)

    def read(
        self,
        rows: RowIndex,
        pick: Callable[[int, mmap.mmap, RowIndex], Values],
        join: Callable[[list[Values]], Values],
    ) -> Values:
        """Join ``pick(number, bytes, its own rows)`` of each chunk that has some of `rows`, in order."""
        starts = np.array(self._starts)
        picks: list[tuple[int, RowIndex]]
        if isinstance(rows, slice):
            start, stop, _ = rows.indices(len(self))
            numbers = range(np.searchsorted(starts, start, "right") - 1, np.searchsorted(starts, stop))
            picks = [(at, slice(max(start - starts[at], 0), stop - starts[at])) for at in numbers]
        elif (np.diff(rows) < 0).any():
            rows, places = np.unique(rows, return_inverse=True)
            return self.read(rows, pick, join).take(places, axis=0)
        else:
            edges = np.searchsorted(rows, starts)
            used = np.flatnonzero(np.diff(edges)).tolist()
            picks = [(at, rows[edges[at] : edges[at + 1]] - starts[at]) for at in used]
        parts = [pick(at, self._mapped(at, own), own) for at, own in picks or [(0, slice(0))]]
        return parts[0] if len(parts) == 1 else join(parts)

    def _mapped(self, number: int, rows: RowIndex) -> mmap.mmap:
        offset, size = self._places[number]
        memory = mmap.mmap(self._file.fileno(), size, access=mmap.ACCESS_READ, offset=offset)
        are_few = not isinstance(rows, slice) and len(rows) * _READ_AHEAD_BYTES < size
        if are_few and hasattr(mmap, "MADV_RANDOM"):
            memory.madvise(mmap.MADV_RANDOM)  # or a few rows would bring in the whole chunk from the disk
        return memory


class MatrixFile:
    """Rows of numbers in a temporary file, each chunk in its own type. Indexing it reads some."""

    def __init__(self, width: int) -> None:
        self._file, self._width, self._dtypes = ChunkFile(), width, list[np.dtype]()

    @property
    def shape(self) -> tuple[int, int]:
        return len(self._file), self._width

    def append(self, *blocks: Numbers) -> None:
        """Add these rows as one chunk."""
        self._dtypes.append(dtype := np.result_type(*blocks))
        self._file.append(sum(map(len, blocks)), (np.ascontiguousarray(rows, dtype).data for rows in blocks))

    def __getitem__(self, rows: RowIndex) -> Numbers:
        return self._file.read(rows, self._pick, np.concatenate)

    def column(self, place: int, rows: RowIndex) -> Numbers:
        """One column of some rows, without holding on to the others."""
        return self._file.read(rows, lambda *where: self._pick(*where)[:, place].copy(), np.concatenate)

    def _pick(self, number: int, memory: mmap.mmap, rows: RowIndex) -> Numbers:
        chunk = np.frombuffer(memory, self._dtypes[number]).reshape(-1, self._width)
        return chunk[rows] if isinstance(rows, slice) else chunk.take(rows, 0)
