"""Reading a table of any size as chunks of rows. A small table is one chunk."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, cast

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa
from narwhals.typing import IntoFrame

from ..columns.names import free_names, listed
from ..progress import report
from ..types import Paths
from .cells import FILE_NAME, Cells
from .channels import Panel
from .findings import Findings, OverruledError
from .folders import File, are_paths, table_files
from .options import TableOptions
from .readers.anndata import Annotated, wanted_matrix
from .readers.binary import frame_cells, npy_cells
from .readers.cytometry import for_study
from .readers.failures import naming
from .reading import open_table, with_spillover
from .sample_sheet import described
from .splitting import Part, parts_of_file, size_in_memory
from .table import Table

if TYPE_CHECKING:
    from anndata import AnnData

TableLike = Paths | IntoFrame | np.ndarray

LARGE_BYTES = 1 << 28
DESCRIBED = "from the sheet of samples"
_MOST_NOTES = 12


def pass_over[Result](
    table: TableLike, options: TableOptions, work: Callable[[Chunks], Result], *, whole: bool = False
) -> Result:
    """`work` of a table's `Chunks`, usually with a single reading of the files.

    Where later rows overrule how a column was read, `work` is broken off and called again.
    """
    chunks = Chunks(table, options, whole, may_start_again=True)
    with suppress(OverruledError):
        try:
            return work(chunks)
        except ValueError:
            chunks.findings.confirm()  # the fault may lie in how the first chunks were read
            raise
    return work(chunks)


class Chunks:
    """A table's rows in order, as `Table`s with the same columns, each of which is read one way throughout.

    Each loop reads the chunks anew, the next one while this one is in use.

    Parameters
    ----------
    table : a path, a folder, a glob, a list of these, "-" for standard input, or a frame
    options : how to read it
    whole : whether even a large table is to be one chunk
    may_start_again : whether a loop may raise `OverruledError`, which spares a reading; see `pass_over`
    """

    def __init__(
        self, table: TableLike, options: TableOptions, whole: bool = False, may_start_again: bool = False
    ) -> None:
        options = with_spillover(options)
        self._notes: dict[str, None] = {}
        self._files, self.name = list[File](), "the table"
        if are_paths(table):
            self._files = table_files(table)
            self.name = str(table) if isinstance(table, str | os.PathLike) else self.name
        if options.samples is not None:
            self._files = described(self._files, options.samples)
        if len(self._files) > 1:
            options = for_study([file.path for file in self._files], options)
        self._table, self._options = table, options
        sizes = (size_in_memory(file.path, options) for file in self._files)
        self.is_one = whole or sum(sizes) <= LARGE_BYTES
        self._may_start_again = may_start_again
        self.findings = Findings(None if self.is_one else partial(_read_ahead, self._files, options))

    def __iter__(self) -> Iterator[Table]:
        self._notes = {}
        chunks = [self._whole] if self.is_one else _read_ahead(self._files, self._options, self.findings)
        for number, chunk in enumerate(chunks):
            if self._may_start_again:
                self.findings.follow(chunk, is_first=not number)
            yield chunk
            for part in (*chunk.parts, chunk):
                if len(self._notes) < _MOST_NOTES:
                    self._notes |= dict.fromkeys(f"{part.source}: {note}" for note in part.notes)
        self.findings.finish()
        self._notes |= dict.fromkeys(f"{self.name}: {note}" for note in chunk.censored_notes())

    @property
    def notes(self) -> list[str]:
        """What a user should check, once all chunks have been used."""
        return list(self._notes)

    def parts(self) -> list[Part]:
        """Functions that each give some of the chunks, in any process that sees the same files."""
        files = [file._replace(path=file.path.resolve()) for file in self._files]
        return [part for part, _ in _parts(files, self._options, self.findings)]

    @cached_property
    def _whole(self) -> Table:
        if len(files := self._files) > 1:
            table = Table.joined(list(_read_ahead(files, self._options, None)), self.name)
        elif files:
            table = _placed(open_table(files[0].path, self._options), files[0], None)
        else:
            with naming(self.name):
                table = Table(
                    _frame_cells(self._table, self._options), self._options, self.name
                ).refusing_empty()
        table.findings = self.findings
        return table


def _read_ahead(files: Sequence[File], options: TableOptions, findings: Findings | None) -> Iterator[Table]:
    chunks = ((chunk, share) for part, share in _parts(files, options, findings) for chunk in part())
    first: tuple[str, list[str]] | None = None
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, chunks, None)
        while found := coming.result():
            coming, (chunk, share) = reader.submit(next, chunks, None), found
            first = first or (chunk.source, chunk.names)
            if odd := sorted({*chunk.names} ^ {*first[1]}):
                raise chunk.error(f"Its columns are not those of {first[0]}: only one has {listed(odd)}.")
            yield chunk
            report("Reading", round(1000 * share), 1000)
    if first is None:
        raise ValueError(f"{files[0].path}: The table has no rows of data.")


def _parts(
    files: Sequence[File], options: TableOptions, findings: Findings | None
) -> Iterator[tuple[Part, float]]:
    for number, file in enumerate(files):
        with naming(file.path):
            for part, share in parts_of_file(file.path, options):
                yield partial(_placed_part, part, file, findings), (number + share) / len(files)


def _placed_part(part: Part, file: File, findings: Findings | None) -> Iterator[Table]:
    return (_placed(chunk, file, findings) for chunk in part())


def _placed(chunk: Table, file: File, findings: Findings | None) -> Table:
    """The chunk as one of a table's, with the columns that its file's path adds."""
    chunk.findings = findings or chunk.findings
    for name, cell in file.partition.items():
        if name not in chunk.names:
            chunk.add_column(name, cell)
    for name, cell in file.description.items():
        chunk.add_column(free_names([name], chunk.names)[0], cell, DESCRIBED)
    if file.source:
        chunk.add_column(free_names(["source"], chunk.names)[0], pa.scalar(file.source), FILE_NAME)
    return chunk


def _frame_cells(frame: TableLike, options: TableOptions) -> Cells:
    if hasattr(frame, "obsm"):
        return Annotated.of(cast("AnnData", frame), wanted_matrix(options)).cells()
    if isinstance(frame, np.ndarray):
        return npy_cells(frame)
    if isinstance(frame, pd.DataFrame):
        return replace(frame_cells(frame), panel=Panel.from_attrs(frame))
    if not isinstance(other := nw.from_native(frame, pass_through=True), nw.DataFrame | nw.LazyFrame):
        raise TypeError(f"A table is a path, a list of paths or a frame, not a {type(frame).__name__}.")
    arrow = other.lazy().collect().to_arrow()
    return Cells(arrow.column_names, arrow.columns, np.arange(arrow.num_rows) + 1, typed=True)
