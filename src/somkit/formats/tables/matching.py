"""Finding a trained model's columns in another table."""

import difflib
from collections.abc import Sequence

from ...features.names import listed, rejoined
from .table import Table

_DO_WITHOUT = "To do without a column, add it with empty cells."


def matching_columns(table: Table, names: Sequence[str]) -> list[str]:
    """The table's column for each of a model's features."""
    found = [table.match(name) for name in names]
    in_order = [name for name in table.names if name not in table.cells.not_features]
    if not any(found) and len(in_order) == len(names) and not any(table.cells.names[: len(names)]):
        found = list(in_order)
        table.notes.append("The columns have no names, so they were taken in the model's order.")
    # A column that is one feature's exact match cannot also stand in for another.
    exact = set(names) & set(found)
    found = [
        None if match != name and match in exact else match for name, match in zip(names, found, strict=True)
    ]
    columns = dict(zip(names, found, strict=True))
    if None in found:
        _match_rewritten(table, columns)
    return [match for match in columns.values() if match]


def _match_rewritten(table: Table, columns: dict[str, str | None]) -> None:
    """Fill in the columns whose words are joined otherwise, as R and databases rewrite names, or fail."""
    taken = set(columns.values())
    spare = [name for name in table.names if name not in taken]
    pairs = rejoined([name for name, match in columns.items() if match is None], spare)
    columns.update(pairs)
    if lacking := [name for name, match in columns.items() if match is None]:
        close = difflib.get_close_matches(lacking[0], set(spare) - set(pairs.values()), 1, 0.8)
        advice = f"If {close[0]!r} is {lacking[0]!r}, rename it." if close else _DO_WITHOUT
        raise table.error(
            f"The model needs the column{'s' * (len(lacking) > 1)} {listed(lacking)}, but the table has "
            f"{listed(table.names)}. {advice}"
        )
    table.notes.append(f"Took {listed(list(pairs.values()), 4)} for the model's {listed(list(pairs), 4)}.")
