"""somkit groups"""

from typing import TYPE_CHECKING, Literal

from ...workflow.outputs import check_not_both_printed
from ..options import (
    USUAL,
    Flag,
    LargeTablePath,
    ModelPath,
    Output,
    Use,
)
from ..progress import progress_bar
from ..terminal import Fields, print_result

if TYPE_CHECKING:
    import pandas as pd

_MOST_CHANGES_SHOWN = 10


def groups(
    model: ModelPath,
    table: LargeTablePath,
    /,
    *,
    output: Output,
    group: str | None = None,
    by: Literal["cluster", "unit"] | None = None,
    medians: Flag = False,
    compare: str | None = None,
    paired: str | None = None,
    use: Use = USUAL,
) -> None:
    """Write each group's count and share in each cluster, or compare the groups of two conditions.

    Parameters
    ----------
    output
        The table to write: .csv, .tsv, .parquet or .xlsx; - is standard output.
    group
        The column that says which group a row is in, such as its shop or season; by default its file.
    by
        Where to count: in each cluster if the model has clusters, and else in each unit.
    medians
        Add the median of each numeric feature.
    compare
        Write each cluster's change between the two conditions in this column, with a rank test over groups.
    paired
        For --compare: the column, such as the patient, that pairs the groups of the two conditions.
    """
    check_not_both_printed(output, use.json)

    from ...workflow.grouping import group_table

    with progress_bar():
        found = group_table(
            model,
            table,
            output=output,
            group=group,
            by=by,
            medians=medians,
            compare=compare,
            paired=paired,
            **use.keywords,
        )
    facts = {"output": output, "table": found.to_dict("records") if use.json else None}
    print_result(use.json, facts, _change_fields(found) if compare else _count_fields(found))


def _count_fields(found: pd.DataFrame) -> Fields:
    names, parts = found.columns[:2]
    return [("Groups", f"{found[names].nunique():,} in {names}, by {found[parts].nunique():,} {parts}s")]


def _change_fields(found: pd.DataFrame) -> Fields:
    part, first, second = found.columns[:3]
    clearest = found.iloc[(-found["change"].abs()).argsort()].nsmallest(_MOST_CHANGES_SHOWN, "p")
    fields: Fields = [("Change", f"from {first.removeprefix('share ')} to {second.removeprefix('share ')}")]
    for row in clearest.to_dict("records"):
        change = f"{row[first]:.1%} to {row[second]:.1%} (p {row['p']:.2g}, q {row['q']:.2g})"
        fields.append((f"  {part} {row[part]}", change))
    return fields
