"""What a binary format provides so that a large file can be read in chunks."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..cells import Cells
from ..options import TableOptions


class Sections(ABC):
    """A file in which some records can be read without those before them, in any process.

    A record is a row or, in a raster, a line of pixels.
    """

    n_records: int
    width: int  # the cells of a record
    starts: Sequence[int]  # the records at which reading can begin, in order
    rows_per_record = 1
    fewest_rows = 256  # of a chunk, which costs time for each of its columns

    def __init__(self, file: Path, options: TableOptions) -> None:
        self.file, self.options = file, options

    @abstractmethod
    def read(self, records: range) -> Iterator[Cells]:
        """These records, `records.step` at a time."""


def slices(records: range) -> Iterator[slice]:
    """The records of each chunk."""
    return (slice(start, min(start + records.step, records.stop)) for start in records)
