"""The column of true answers: a label for each row, or one or several targets."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ..columns.chunked import (
    AnyColumn,
    Column,
    TooManyValuesError,
    counts,
    derived,
    factorized,
    looked_up,
    total,
)
from ..estimators.model import Model
from ..notes import warn
from ..supervised.targets import MAX_CLASSES
from ..tables import Table
from ..tables.inference.categories import merge_spellings, respelled
from ..tables.matching import paired
from .options import PurposeOptions

_MOST_NUMBERED_CLASSES = 20  # more are likelier a measurement than codes


def answer_cells(table: Table, purpose: PurposeOptions) -> dict[str, pd.Series]:
    """The column to predict under its role, from a chunk of a table."""
    if purpose.label is not None:
        labels = table.text(name := table.find(purpose.label)).rename(name)
        return {"label": without_unlabelled(labels, purpose.unlabelled)}
    return {} if purpose.target is None else target_cells(table, table.find_all([purpose.target]))


def target_cells(table: Table, names: Sequence[str]) -> dict[str, pd.Series]:
    """The numbers in these columns, as "target", "target 2" and so on."""
    cells = {}
    for number, name in enumerate(names, 1):
        try:
            cells[f"target {number}" if number > 1 else "target"] = table.numbers(name).rename(name)
        except ValueError:
            if np.isnan(table.parse(name).values).all():
                raise table.error(
                    f"Column {name!r} holds no numbers. To predict classes, use --label."
                ) from None
            raise
    return cells


def targets_in(aside: Mapping[str, AnyColumn], table: Table) -> AnyColumn:
    """What `target_cells` read: one column, or several as a column of frames."""
    columns = [cells for role, cells in aside.items() if re.fullmatch(r"target( \d+)?", role)]
    for cells in columns:
        if not count_values(cells):
            raise table.error(f"Column {cells.name!r} has no values to learn from.")
    return columns[0] if len(columns) == 1 else derived(lambda *some: pd.concat(some, axis=1), *columns)


def read_answers(aside: Mapping[str, AnyColumn], table: Table) -> tuple[Column | None, bool]:
    """The label or the target, or None, and whether it can be learnt. A fault there costs no training."""
    if "target" in aside:
        return targets_in(aside, table), True
    if (answers := aside.get("label")) is None:
        return None, False
    name = answers.name
    if not (n_known := count_values(answers)):
        raise table.error(f"Column {name!r} has no values to learn from.")
    classes = distinct_labels(answers := as_labels(answers))
    if classes is None or len(classes) > min(n_known / 2, MAX_CLASSES):
        count = "a great many" if classes is None else f"{len(classes):,}"
        plots = "The report will list them" if classes is None else "Plots will show them"
        warn(
            f"{name!r} has {count} different values in {n_known:,} rows, too many for classes. "
            f"{plots}, but the model will not predict them. To predict a number, use --target."
        )
        return answers, False
    if len(classes) > _MOST_NUMBERED_CLASSES and pd.notna(pd.to_numeric(classes, errors="coerce")).all():
        warn(
            f"Each of the {len(classes):,} numbers in {name!r} is a class. To predict a number, use --target."
        )
    if "-1" in classes and "0" in classes:  # without a class 0, it is likelier one of -1 and 1
        warn(f"-1 is a class of {name!r}. If it means unlabelled, pass --unlabelled=-1.")
    return answers, True


def remembered(model: Model, table: Table, role: str) -> str | None:
    """The table's column that had this role in training, if it has one."""
    if (name := model.schema.roles.get(role)) is None:
        return None
    others = set(model.schema.names or ()) - {name}
    return paired(table, [name], [column for column in table.names if column not in others]).get(name)


def true_targets(model: Model, table: Table, given: str | None) -> dict[str, pd.Series]:
    """`target_cells` for a regressor: the columns that are `given`, or its own if the table has them all."""
    if model.regressor is None:
        return {}
    if given:
        return target_cells(table, table.find_all([given]))
    wanted = model.regressor.targets_
    found = [remembered(model, table, "target")] if len(wanted) == 1 else list(map(table.match, wanted))
    return target_cells(table, list(filter(None, found))) if all(found) else {}


def label_texts(model: Model, table: Table, name: str) -> pd.Series:
    """A column as text, for `as_labels`. None of the model's classes is taken for a missing value."""
    texts = table.text(name, _classes(model)).rename(name)
    unlabelled = model.schema.reading.get("unlabelled") if name == remembered(model, table, "label") else None
    return without_unlabelled(texts, unlabelled)


def without_unlabelled(labels: pd.Series, mark: str | None) -> pd.Series:
    """The labels, with those that are this mark missing."""
    return labels if mark is None else labels.mask(labels == mark)


def as_labels(texts: AnyColumn, model: Model | None = None, table: Table | None = None) -> AnyColumn:
    """A column of text with the spellings of each label merged, and those of the model's classes kept."""
    try:
        codes, distinct = factorized(texts)
    except TooManyValuesError:
        return texts
    commonest_first = np.argsort(-counts(codes, len(distinct)), kind="stable")
    spelled = merge_spellings(pd.Series(distinct[commonest_first], dtype="str"))
    if model and table is not None and _classes(model) and texts.name == remembered(model, table, "label"):
        spelled = respelled(spelled, _classes(model))
    places, labels = pd.factorize(spelled, sort=True)
    kind = pd.CategoricalDtype(labels)
    column = derived(
        lambda some: pd.Series(pd.Categorical.from_codes(some, dtype=kind)),
        looked_up(places[np.argsort(commonest_first)], codes),
    )
    column.name = texts.name
    return column


def distinct_labels(labels: AnyColumn) -> list[str] | None:
    """The different values of what `as_labels` gave; None where they were too many to count."""
    return labels.dtype.categories.tolist() if isinstance(labels.dtype, pd.CategoricalDtype) else None


def count_values(column: Column) -> int:
    """The rows that have a value."""
    return int(total(lambda some: some.count(), column))


def _classes(model: Model) -> list[str]:
    return [] if model.classifier is None else list(map(str, model.classifier.classes_))
