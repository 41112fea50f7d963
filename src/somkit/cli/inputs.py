"""Reading a table for training, or for a trained model, the same way in every command."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import tables
from .options import ColumnOptions
from .scale import rows_on_cluster, use_threads
from .terminal import print_note

Aside = Callable[["tables.Table"], dict[str, Any]]


@dataclass
class TableRows:
    """A table that has been read, whole or in pieces.

    Attributes
    ----------
    top : the table or, if it is streamed, some of its rows: for its name and those of its columns
    features : of all rows: a frame, an array or a `Spool`
    aside : the other columns that were asked for, each a Series, an array or a long column
    """

    top: "tables.Table"
    features: Any
    aside: Mapping[str, Any]


@dataclass
class TrainingData(TableRows):
    """A table and the features chosen from it."""

    left_out: dict[str, str]  # the reason for each other column
    metadata: dict[str, Any]  # belongs in the model's `metadata_`, for `read_any_size`
    to_train_on: Any  # `features`, or the same rows on a cluster


def load_parts(model: Path, jobs: int | None) -> Any:
    """The `Model` of a model file, set to work on that many threads."""
    from .. import load
    from ..estimators.model import parts_of

    use_threads(jobs)
    parts = parts_of(load(model))
    parts.som_.set_params(n_jobs=jobs)
    return parts


def read_for_training(
    path: Path,
    reading: tables.TableOptions,
    choice: ColumnOptions,
    roles: Mapping[str, str | None],
    aside: Callable[["tables.Table", Mapping[str, str]], dict[str, Any]],
    *,
    streamed: bool = False,
    on_cluster: bool = False,
    only_there: bool = False,
) -> TrainingData:
    """Read a table and choose its features.

    `roles` names the columns with another job, such as {"label": "species", "target": None}. They are
    never features, and the metadata has the table's own spelling of each under its role. `aside` reads
    other columns from the table or from each piece, given why those were left out. With `only_there`, a
    cluster alone gets the features.
    """
    named = {role: name for role, name in roles.items() if name is not None}
    left_out: dict[str, str] = {}

    def choose(table: "tables.Table") -> "tables.Selection":
        reserved: dict[str, str] = {}
        for role, name in named.items():
            if (other := reserved.setdefault(table.find(name), role)) != role:
                raise table.error(f"Column {name!r} cannot be both --{other} and --{role.replace('_', '-')}.")
        selection = tables.choose_features(
            table, columns=choice.columns, include=choice.include, ignore=choice.ignore, reserved=reserved
        )
        left_out.update(selection.left_out)
        return selection

    features: Any
    others: Mapping[str, Any]
    if streamed or on_cluster:
        from ..data.files import survey

        spools = not (on_cluster and only_there)
        seen = survey(path, reading, choose, spools=spools, aside=lambda piece: aside(piece, left_out))
        table, selection, features, others = seen.sample, seen.selection, seen.features, seen.aside
        for note in seen.notes:
            print_note(note)
    else:
        selection = choose(table := tables.open_table(path, reading))
        features, others = selection.frame, aside(table, left_out)
        _print_notes(table)
    found = {role: table.find(name) for role, name in named.items()}
    metadata = {**reading.to_remember(), "dates": selection.dates, **found}
    to_train_on = rows_on_cluster(seen) if on_cluster else features
    return TrainingData(table, features, others, selection.left_out, metadata, to_train_on)


def read_any_size(
    som: Any, path: Path, reading: tables.TableOptions, columns: Sequence[str], aside: Aside = lambda _: {}
) -> TableRows:
    """Read a table as the model's training table was read. A large one is streamed.

    `columns` names the table's column for each of the model's features, in order, where names differ.
    `aside` reads other columns of the table or of each piece.
    """
    reading = reading.with_remembered(som.metadata_)
    if not tables.is_large(path):
        features = features_for_model(som, table := tables.open_table(path, reading), columns)
        others = aside(table)
        _print_notes(table)
        return TableRows(table, features, others)
    import pandas as pd

    from ..data.spool import Spool

    spool, notes = Spool(), list[str]()
    for piece in tables.read_chunks(path, reading):
        spool.append(pd.DataFrame(features_for_model(som, piece, columns), copy=False))
        spool.set_aside(aside(piece))
        for note in piece.new_notes(notes):
            print_note(note)
    return TableRows(piece, spool, spool.aside)


def features_for_model(som: Any, table: "tables.Table", columns: Sequence[str] = ()) -> Any:
    """The rows to pass to the model, from a table or a piece of one."""
    own = getattr(som, "feature_names_in_", None)
    names = table.find_all(columns) or (None if own is None else list(own))
    if names and len(names) != som.n_features_in_:
        raise ValueError(f"--columns names {len(names)} columns, but the model has {som.n_features_in_}.")
    dates = som.metadata_.get("dates", ())
    if names and own is not None:
        dates = [name for name, trained in zip(names, own, strict=True) if trained in dates]
    features = tables.model_features(table, names or som.n_features_in_, som.features_.categories, dates)
    return features.to_numpy() if own is None else features.set_axis(list(own), axis="columns")


def _print_notes(table: "tables.Table") -> None:
    for note in table.notes:
        print_note(f"{table.source}: {note}")
