"""The features of a table of any size, as a frame if it is one chunk and as a spool if not."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from ..columns import Schema
from ..columns.chunk_file import Values
from ..columns.chunked import SpooledColumn
from ..tables.chunks import Chunks, TableLike, pass_over
from ..tables.features import FeatureReader
from ..tables.matching import model_features
from ..tables.options import TableOptions
from ..tables.selection import Selection
from ..tables.splitting import Part
from ..tables.table import Table, frame_of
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
    whole: bool = False,
    merge: bool = True,
    spools: bool = True,
) -> TableRows:
    """Read a table to train on, with the features that `choose` takes from a sample of all of it.

    `whole` is as in `Chunks`. `merge` joins the spellings of a category, as `choose` must
    then do. Without `spools`, the features of a large table are checked but not kept.
    """

    def work(chunks: Chunks) -> TableRows:
        if not chunks.is_one:
            return _survey_chunks(chunks, choose, aside, merge, spools)
        [(chunk, selection, others)] = [(chunk, choose(chunk), aside(chunk)) for chunk in chunks]
        reader = _reader(selection, merge)
        return TableRows(len(chunk), chunk, selection, selection.frame, others, chunks.notes, chunks, reader)

    return pass_over(table, options, work, whole=whole)


def _reader(selection: Selection, merge: bool) -> FeatureReader:
    return FeatureReader.like(selection.frame, selection.dates, merge)


def _survey_chunks(
    chunks: Chunks, choose: Callable[[Table], Selection], aside: Aside, merge: bool, spools: bool
) -> TableRows:
    """The pass goes by the choice for the first chunk. Only if the sample overrules it is there a second."""
    sampler, reader = Sampler(), None

    def by_first_choice(chunk: Table) -> pd.DataFrame | None:
        nonlocal reader
        frame = None
        try:
            reader = reader if sampler.n_rows else _reader(choose(chunk), merge)
            frame = reader(chunk) if reader else None
        except ValueError:  # it may lie in a column that the sample will leave out
            reader = None
        sampler.add(chunk)
        return frame

    spool = _spooled(chunks, by_first_choice, aside, spools)
    selection = choose(sample := sampler.table(chunks.name))
    final = _reader(selection, merge)
    if reader is None or reader != final:
        spool = _spooled(chunks, final, aside, spools)
    else:
        _respell(reader, final, spool)
    return TableRows(sampler.n_rows, sample, selection, spool, spool.aside, chunks.notes, chunks, final)


def _respell(first: FeatureReader, final: FeatureReader, spool: Spool) -> None:
    """Give each category the spelling that is commonest in the sample, rather than in the first chunk."""
    for place, name in enumerate(first.kinds):
        if name in first.spellings:
            usual = final.spellings[name] = first.spellings[name] | final.spellings[name]
            renamed = {text: usual[key] for key, text in first.spellings[name].items()}
            spool.texts[place] = {renamed.get(text, text): code for text, code in spool.texts[place].items()}


def _spooled(
    chunks: Chunks, read: Callable[[Table], pd.DataFrame | None], aside: Aside, spools: bool = True
) -> Spool:
    spool = Spool()

    def frames() -> Iterator[pd.DataFrame]:
        for chunk in chunks:
            if (frame := read(chunk)) is not None and spools:
                yield frame
            spool.set_aside(aside(chunk))

    with ThreadPoolExecutor(1) as writer:  # it keeps one chunk while the next is read
        list(writer.map(spool.append, frames(), buffersize=1))
    return spool


def read_features(
    table: TableLike,
    options: TableOptions,
    schema: Schema,
    columns: Sequence[str] = (),
    aside: Aside = _nothing,
    reserved: Sequence[str] = (),
) -> TableRows:
    """Read the features of a trained map from a table. Its `sample` is the first chunk.

    A map without column names takes none of the `reserved` ones. `model_features` and `survey` have the
    other parameters.
    """
    read = partial(model_features, schema=schema, columns=columns)

    def work(chunks: Chunks) -> TableRows:
        first: list[tuple[Table, pd.DataFrame]] = []

        def noting_first(chunk: Table) -> pd.DataFrame:
            chunk.cells.not_features = chunk.cells.not_features | dict.fromkeys(map(chunk.find, reserved), "")
            frame = read(chunk)
            first[:] = first or [(chunk, frame)]
            return frame

        if chunks.is_one:
            [(features, others)] = [(noting_first(chunk), aside(chunk)) for chunk in chunks]
        else:
            features = _spooled(chunks, noting_first, aside)
            others = features.aside
        [(sample, frame)] = first
        selection = Selection(frame, {}, list(schema.dates))
        return TableRows(len(features), sample, selection, features, others, chunks.notes, chunks, read)

    return pass_over(table, options, work)


def read_like_training(schema: Schema, columns: Sequence[pd.Series]) -> pd.DataFrame:
    """A frame's columns, one for each of the schema's, read as their file would be: dates, marks and all."""
    frame = frame_of(dict(zip(schema.column_names, columns, strict=True)))
    [table] = Chunks(frame, TableOptions().for_model(schema))
    return model_features(table, replace(schema, errors={}))
