"""Reading a table for training, or for a trained model, the same way in every command."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..formats import tables
from .options import ColumnOptions
from .scale import rows_on_cluster
from .terminal import print_note

if TYPE_CHECKING:
    import pandas as pd


@dataclass
class TrainingData:
    """A table and the features chosen from it."""

    table: "tables.Table"
    features: "pd.DataFrame"
    left_out: dict[str, str]  # the reason for each other column
    metadata: dict[str, Any]  # belongs in the model's `metadata_`, for `read_for_model`
    all_rows: Any  # what the map is trained on. Of a streamed table, `table` and `features` are a sample.
    n_rows: int


def read_for_training(
    path: Path,
    reading: tables.TableOptions,
    choice: ColumnOptions,
    roles: Mapping[str, str | None],
    streamed: bool = False,
    on_cluster: bool = False,
) -> TrainingData:
    """Read a table and choose its features.

    `roles` names the columns with another job, such as {"label": "species", "target": None}. They are
    never features, and the metadata has the table's own spelling of each under its role.
    """
    named = {role: name for role, name in roles.items() if name is not None}

    def choose(table: "tables.Table") -> "tables.Selection":
        reserved = {name: role for role, name in named.items()}
        return tables.choose_features(
            table, columns=choice.columns, include=choice.include, ignore=choice.ignore, reserved=reserved
        )

    if streamed or on_cluster:
        from ..formats.tables.scanning import survey

        seen = survey(path, reading, choose, spools=not on_cluster)
        table, selection, n_rows, all_rows = seen.sample, seen.selection, seen.n_rows, seen.spool
        for note in seen.notes:
            print_note(note)
        if on_cluster:
            all_rows = rows_on_cluster(path, reading, seen)
    else:
        selection = choose(table := tables.open_table(path, reading))
        n_rows, all_rows = len(table), selection.frame
        _print_notes(table)
    found = {role: table.find(name) for role, name in named.items()}
    metadata = {**reading.to_remember(), "dates": selection.dates, **found}
    return TrainingData(table, selection.frame, selection.left_out, metadata, all_rows, n_rows)


def read_for_model(
    som: Any, path: Path, reading: tables.TableOptions, columns: Sequence[str] = ()
) -> tuple["tables.Table", Any]:
    """Read a table as the model's training table was read; return it and the rows to pass to the model.

    `columns` names the table's column for each of the model's features, in order, where names differ.
    """
    table = tables.open_table(path, reading.with_remembered(som.metadata_))
    features = features_for_model(som, table, columns)
    _print_notes(table)
    return table, features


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
