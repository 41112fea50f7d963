"""The features of a table of any size, as a frame if it is small and as a spool if not."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import ClassVar

import pandas as pd

from ..columns import Schema
from ..columns.chunk_file import Values
from ..columns.chunked import SpooledColumn
from ..columns.encoding import learn_schema
from ..columns.frames import Frame
from ..notes import warn
from ..tables.chunks import Chunks, TableLike, pass_over
from ..tables.options import TableOptions
from ..tables.selection import FeatureReader, Selection, model_features
from ..tables.splitting import Part
from ..tables.table import Table
from ..types import Paths
from .sampling import Sampler
from .spool import Spool

# Reads the columns of a chunk that are no features, such as its labels.
Aside = Callable[[Table], Mapping[str, Values]]


@dataclass
class TableRows:
    """A table that has been read.

    Attributes
    ----------
    sample : the table or, if it is large, some of its rows
    selection : the features of `sample`, and why the other columns are none
    features : of all rows
    aside : the other columns that were asked for
    notes : what a user should check, each with the name of its file
    """

    n_rows: int
    sample: Table
    selection: Selection
    features: pd.DataFrame | Spool
    aside: Mapping[str, Values | SpooledColumn]
    notes: list[str]
    _chunks: Chunks
    _read: Callable[[Table], pd.DataFrame]

    def readers(self) -> list[Callable[[], pd.DataFrame]]:
        """Functions that each read the next features from the files, for the workers of a cluster."""
        like = self.selection.frame.iloc[:0]
        return [partial(_read_part, part, self._read, like) for part in self._chunks.parts()]


def _read_part(part: Part, read: Callable[[Table], pd.DataFrame], like: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([read(chunk) for chunk in part()] or [like], ignore_index=True)


def _nothing(_: Table) -> dict[str, pd.Series]:
    return {}


def survey(
    table: TableLike,
    options: TableOptions,
    choose: Callable[[Table], Selection],
    aside: Aside = _nothing,
    *,
    only: Sequence[str] = (),
    whole: bool = False,
    merge: bool = True,
    spools: bool = True,
) -> TableRows:
    """Read a table to train on, with the features that `choose` takes from a sample of all of it.

    `only` and `whole` are as in `read_chunks`. `merge` joins the spellings of a category, as `choose` must
    then do. Without `spools`, the features of a large table are checked but not kept.
    """

    def work(chunks: Chunks) -> TableRows:
        if not chunks.is_one:
            return _survey_chunks(chunks, choose, aside, merge, spools)
        [(chunk, selection, others)] = [(chunk, choose(chunk), aside(chunk)) for chunk in chunks]
        reader = FeatureReader.of(selection, merge)
        return TableRows(len(chunk), chunk, selection, selection.frame, others, chunks.notes, chunks, reader)

    return pass_over(table, options, work, only, whole=whole)


def _survey_chunks(
    chunks: Chunks, choose: Callable[[Table], Selection], aside: Aside, merge: bool, spools: bool
) -> TableRows:
    """The pass goes by the choice for the first chunk. Only if the sample overrules it is there a second."""
    sampler, reader = Sampler(), None

    def by_first_choice(chunk: Table) -> pd.DataFrame | None:
        nonlocal reader
        frame = None
        try:
            reader = reader if sampler.n_rows else FeatureReader.of(choose(chunk), merge)
            frame = reader(chunk) if reader else None
        except ValueError:  # it may lie in a column that the sample will leave out
            reader = None
        sampler.add(chunk)
        return frame

    spool = _spooled(chunks, by_first_choice, aside, spools)
    selection = choose(sample := sampler.table(chunks.name))
    final = FeatureReader.of(selection, merge)
    if reader is None or reader != final:
        spool = _spooled(chunks, final, aside, spools)
    else:
        _respell(reader, final, spool)
    return TableRows(sampler.n_rows, sample, selection, spool, spool.aside, chunks.notes, chunks, final)


def _respell(first: FeatureReader, final: FeatureReader, spool: Spool) -> None:
    """Give each category the spelling that is commonest in the sample, rather than in the first chunk."""
    for place, name in enumerate(first.kinds):
        if place in spool.texts and first.spellings and final.spellings:
            usual = final.spellings[name] = first.spellings[name] | final.spellings[name]
            renamed = {text: usual[key] for key, text in first.spellings[name].items()}
            spool.texts[place] = {renamed.get(text, text): code for text, code in spool.texts[place].items()}


def _spooled(
    chunks: Iterable[Table], read: Callable[[Table], pd.DataFrame | None], aside: Aside, spools: bool = True
) -> Spool:
    spool = Spool()
    with ThreadPoolExecutor(1) as writer:  # it keeps one chunk while the next is read
        keeping = writer.submit(lambda: None)
        for chunk in chunks:
            if (frame := read(chunk)) is not None and spools:
                keeping.result()
                keeping = writer.submit(spool.append, frame)
            spool.set_aside(aside(chunk))
        keeping.result()
    return spool


def read_features(
    table: TableLike,
    options: TableOptions,
    schema: Schema,
    columns: Sequence[str] = (),
    aside: Aside = _nothing,
    *,
    reserved: Sequence[str] = (),
    only: Sequence[str] = (),
    whole: bool = False,
) -> TableRows:
    """Read the features of a trained map from a table.

    A map without column names takes none of the `reserved` ones. `chunk_features` and `survey` have the
    other parameters.
    """
    read = partial(chunk_features, schema=schema, columns=columns)

    def work(chunks: Chunks) -> TableRows:
        first: list[tuple[Table, pd.DataFrame]] = []

        def noting_first(chunk: Table) -> pd.DataFrame:
            chunk.cells.not_features = chunk.cells.not_features | dict.fromkeys(map(chunk.find, reserved), "")
            frame = read(chunk)
            first[:] = first or [(chunk, frame)]
            return frame

        features: pd.DataFrame | Spool
        others: Mapping[str, Values | SpooledColumn]
        if chunks.is_one:
            [(features, others)] = [(noting_first(chunk), aside(chunk)) for chunk in chunks]
        else:
            features = _spooled(chunks, noting_first, aside)
            others = features.aside
        [(sample, frame)] = first
        selection = Selection(frame, {}, list(schema.dates))
        return TableRows(len(features), sample, selection, features, others, chunks.notes, chunks, read)

    return pass_over(table, options, work, only, whole=whole)


def chunk_features(chunk: Table, schema: Schema, columns: Sequence[str] = ()) -> pd.DataFrame:
    """The features of a trained map in one chunk of a table, under the map's own names.

    `columns` names the table's column for each feature, in order, where the names differ.
    """
    names = chunk.find_all(columns) or schema.names
    if names and len(names) != schema.n_columns:
        raise ValueError(f"--columns names {len(names)} columns, but the model has {schema.n_columns}.")
    theirs = dict(zip(schema.column_names, names or (), strict=False))
    dates = [theirs[name] for name in schema.dates]
    limits = {theirs[name]: limit for name, limit in schema.limits.items()}
    frame = model_features(chunk, names or schema.n_columns, schema.categories, dates, limits)
    frame.columns = schema.names or range(schema.n_columns)
    if errors := list(dict.fromkeys(schema.errors.values())):
        frame[errors] = model_features(chunk, errors, {}, [], {}).to_numpy()
    return frame


@dataclass(frozen=True)
class Scan:
    """Table files that a map reads chunk by chunk. `scan_table` makes one."""

    ADAPTER: ClassVar[str] = "scans"

    paths: Paths
    columns: Sequence[str] = ()
    options: TableOptions = field(default_factory=TableOptions)

    def read(self, schema: Schema | None = None, aside: Sequence[str] = ()) -> TableRows:
        """All the columns as features, or those of a fitted map. Those in `aside` are kept beside them."""

        def others(chunk: Table) -> dict[str, pd.Series]:
            return {name: chunk.values(chunk.find(name)) for name in aside}

        names = (schema and schema.names) or self.columns
        only = [*names, *aside, *(schema.errors.values() if schema else ())] if names else []
        if schema is None:
            choose = partial(_plain_columns, self.columns, aside)
            rows = survey(self.paths, self.options, choose, others, only=only, merge=False)
        else:
            columns = () if schema.names else self.columns
            rows = read_features(self.paths, self.options, schema, columns, others, only=only, reserved=aside)
        for note in rows.notes:
            warn(note)
        return rows


def scan_table(paths: Paths, columns: Sequence[str] = (), **options: object) -> Scan:
    """Name table files of any size for `SOM.fit`, `predict` and the others, without reading them yet.

    `paths` is a file, a folder, a glob or a list of these. `columns` are the features, by default all.
    The options are those of `read_table`. Where neither is needed, the path itself will do as `X`.
    """
    return Scan(
        paths, [columns] if isinstance(columns, str) else list(columns), TableOptions.from_keywords(**options)
    )


def _plain_columns(columns: Sequence[str], aside: Sequence[str], table: Table) -> Selection:
    unwanted = table.cells.not_measured | table.cells.not_features
    names = table.find_all(columns) or [name for name in table.names if name not in unwanted]
    frame = table.frame([name for name in names if name not in map(table.find, aside)])
    learn_schema(Frame.of(frame))  # refuses what a map would refuse in memory
    return Selection(frame, {}, [])
