"""One pass over a table of any size, which keeps its features as numbers and draws a sample of its rows."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..columns import Schema
from ..tables.chunks import Paths, read_chunks
from ..tables.inference.categories import merge_spellings
from ..tables.options import TableOptions
from ..tables.selection import FeatureReader, Selection, model_features
from ..tables.table import Table
from .spool import Spool

SAMPLE_ROWS = 100_000
_SAMPLE_CELLS = 4_000_000
_DISTINCT_CELLS_SHOWN = 4


@dataclass(frozen=True)
class Scan:
    """Table files that a map reads piece by piece. `scan_table` makes one."""

    paths: Paths
    columns: Sequence[str] = ()
    options: TableOptions = field(default_factory=TableOptions)

    def spooled(self, features: Schema | None = None, aside: Sequence[str] = ()) -> Spool:
        """The rows as numbers in a temporary file: all the columns, or those of a fitted map.

        The columns named in `aside` are no features, and are kept beside them.
        """

        def others(table: Table) -> dict[str, Any]:
            return {name: table.values(table.find(name)) for name in aside}

        notes: list[str] = []
        if features is None:
            choose = partial(_plain_columns, self.columns, aside)
            only = [*self.columns, *aside] if self.columns else []
            found = survey(self.paths, self.options, choose, merge=False, aside=others, only=only)
            spool, notes = found.spool, found.notes
        else:
            spool, names = Spool(), features.names or self.columns or features.n_columns
            only = [] if isinstance(names, int) else [*names, *aside]
            for table in read_chunks(self.paths, self.options, only):
                kept_aside = dict.fromkeys(map(table.find, aside), "")
                table.cells.not_features = table.cells.not_features | kept_aside
                spool.append(model_features(table, names, features.categories))
                spool.set_aside(others(table))
                table.new_notes(notes)
        for note in notes:
            warnings.warn(note, stacklevel=2)
        return spool


def scan_table(paths: Paths, columns: Sequence[str] = (), **options: Any) -> Scan:
    """Name table files of any size for `SOM.fit`, `predict` and the others, without reading them yet.

    `paths` is a file, a folder, a glob or a list of these. `columns` are the features, by default all.
    The options are those of `read_table`. Where neither is needed, the path itself will do as `X`.
    """
    return Scan(
        paths, [columns] if isinstance(columns, str) else list(columns), TableOptions.from_keywords(**options)
    )


def _plain_columns(columns: Sequence[str], aside: Sequence[str], table: Table) -> Selection:
    names = table.find_all(columns) or [n for n in table.names if n not in table.cells.not_features]
    frame = table.frame([name for name in names if name not in map(table.find, aside)])
    Schema.learn(frame)  # refuses what a map would refuse in memory
    return Selection(frame, {}, [])


@dataclass
class Survey:
    """What one pass found. `selection` has the features of the sample, and `spool` those of all rows."""

    n_rows: int
    sample: Table
    selection: Selection
    reader: FeatureReader
    spool: Spool
    notes: list[str]


def survey(
    paths: Paths,
    options: TableOptions,
    choose: Callable[[Table], Selection],
    merge: bool = True,
    spools: bool = True,
    aside: Callable[[Table], dict[str, Any]] = lambda _: {},
    only: Sequence[str] = (),
) -> Survey:
    """Read a table, with the features that `choose` takes from a sample of all of it.

    The pass goes by the choice for the first piece. Only where the sample overrules that is there a second.
    `aside` gives further columns of each piece, for the spool to keep beside the features. `only` is as in
    `read_chunks`.
    """
    sampler, spool, notes = _Sampler(), Spool(), list[str]()
    guess, reader, failure = None, None, None
    keep: Any = Spool.append if spools else lambda *_: None
    with ThreadPoolExecutor(1) as writer:  # it keeps one piece while the next is read
        keeping = writer.submit(lambda: None)
        for table in read_chunks(paths, options, only):
            try:
                if not sampler.n_rows:
                    guess = choose(table)
                    reader = FeatureReader.of(guess, merge)
                if reader and not failure:
                    frame = reader(table)
                    keeping.result()
                    keeping = writer.submit(keep, spool, frame)
            except ValueError as error:  # it may lie in a column that the sample will leave out
                failure = error
            spool.set_aside(aside(table))
            sampler.add(table)
            table.new_notes(notes)
    sample = sampler.table()
    # A sample of a row counter no longer counts.
    counters = {name: why for name, why in (guess.left_out if guess else {}).items() if why == "row counter"}
    sample.cells.not_features = sample.cells.not_features | counters
    selection = choose(sample)
    if reader != (final := FeatureReader.of(selection, merge)) or reader is None:
        reader, spool = final, Spool(spool.aside)
        for frame in map(final, read_chunks(paths, options, only)):
            keep(spool, frame)
    else:
        keeping.result()
        if failure:
            raise failure
    _respell(reader, selection, spool)
    return Survey(sampler.n_rows, sample, replace(selection, frame=reader(sample)), reader, spool, notes)


def _respell(reader: FeatureReader, selection: Selection, spool: Spool) -> None:
    """Give each category the spelling that is commonest in the sample, rather than in the first piece."""
    for name, usual in (reader.spellings or {}).items():
        commonest: dict[str, str] = {}
        merge_spellings(selection.frame[name].astype("str"), commonest)
        renamed = {usual[key]: text for key, text in commonest.items() if key in usual}
        usual.update(commonest)
        if (place := list(reader.kinds).index(name)) in spool.texts:
            spool.texts[place] = {renamed.get(text, text): code for text, code in spool.texts[place].items()}


class _Sampler:
    """Keeps the rows with the lowest random keys, so each has the same chance however many there are.

    It also keeps a row for each of a column's first few values, so that none seems constant or empty.
    """

    def __init__(self) -> None:
        self.n_rows, self._limit = 0, 1.0
        self._rng = np.random.default_rng(0)
        self._parts: list[tuple[pa.Table, np.ndarray, np.ndarray]] = []
        self._seen: dict[str, set[Any]] = {}

    def add(self, table: Table) -> None:
        if not self.n_rows:
            self._top = table.cells.without_rows()
            self._names, self._options, self._source = table.names, table.options, table.source
            self._size = min(SAMPLE_ROWS, max(_SAMPLE_CELLS // len(table.names), 2000))
        self.n_rows += len(table)
        keys = self._rng.random(len(table))
        keys[list(self._telling_rows(table))] = 0
        rows = np.flatnonzero(keys <= self._limit)
        cells = pa.table([table.written(name) for name in self._names], self._names)
        self._parts.append((cells.take(rows), table.cells.row_numbers[rows], keys[rows]))
        if sum(len(part[2]) for part in self._parts) > 1.5 * self._size:
            self._thin_out()

    def _telling_rows(self, table: Table) -> Iterable[int]:
        for name in self._names:
            seen, column = self._seen.setdefault(name, set()), table.written(name)
            if (
                len(seen) < _DISTINCT_CELLS_SHOWN
                and not pa.types.is_nested(column.type)
                and column.null_count < len(column)
            ):
                cells = column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column
                if len(distinct := pc.unique(cells[:100]).drop_null()) < _DISTINCT_CELLS_SHOWN:
                    distinct = pc.unique(cells).drop_null()
                for cell in distinct[:_DISTINCT_CELLS_SHOWN]:
                    if cell.as_py() not in seen and (row := pc.index(cells, cell).as_py()) >= 0:
                        seen.add(cell.as_py())
                        yield row

    def _thin_out(self) -> None:
        tables, numbers, keys = zip(*self._parts, strict=True)
        try:
            cells = pa.concat_tables(tables, promote_options="permissive")
        except pa.ArrowException as error:
            raise ValueError(f"The files do not agree on the type of a column: {error}") from None
        all_keys = np.concatenate(keys)
        if len(all_keys) > self._size:
            self._limit = np.partition(all_keys, self._size - 1)[self._size - 1]
        rows = np.flatnonzero(all_keys <= self._limit)
        self._parts = [(cells.take(rows), np.concatenate(numbers)[rows], all_keys[rows])]

    def table(self) -> Table:
        self._thin_out()
        cells, numbers, _ = self._parts[0]
        options = replace(self._options, skip_rows=None)
        return Table(replace(self._top, columns=cells.columns, row_numbers=numbers), options, self._source)
