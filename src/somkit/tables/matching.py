"""Finding a trained model's columns in another table."""

from collections.abc import Sequence

from ..columns.names import listed, pair_columns, renaming_advice, renaming_notes
from .table import Table

_DO_WITHOUT = " To do without a column, add it with empty cells."


def matching_columns(table: Table, names: Sequence[str]) -> list[str]:
    """The table's column for each of a model's features."""
    pairs = paired(table, names, table.names)
    in_order = [name for name in table.names if name not in table.cells.not_features]
    if not pairs and len(in_order) == len(names) and not any(table.cells.names[: len(names)]):
        table.notes.append("The columns have no names, so they were taken in the model's order.")
        return in_order
    if lacking := [name for name in names if name not in pairs]:
        advice = renaming_advice(lacking[0], sorted(set(table.names) - set(pairs.values())))
        raise table.error(
            f"The model needs the column{'s' * (len(lacking) > 1)} {listed(lacking)}, but the table has "
            f"{listed(table.names)}.{advice or _DO_WITHOUT}"
        )
    return [pairs[name] for name in names]


def paired(table: Table, wanted: Sequence[str], offered: Sequence[str]) -> dict[str, str]:
    """`pair_columns` for some of a table's columns, with its notes and errors in the table's."""
    try:
        pairs = pair_columns(wanted, offered)
    except ValueError as error:
        raise table.error(str(error)) from None
    table.notes += [note for note in renaming_notes(pairs) if note not in table.notes]
    return pairs
