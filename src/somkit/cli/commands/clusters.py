"""somkit clusters"""

from pathlib import Path

from ...workflow.outputs import check_not_both_printed
from ..clusters import cluster_facts, cluster_fields, comparison_fields
from ..options import (
    USUAL,
    Flag,
    ModelPath,
    OptionalOutput,
    Use,
)
from ..progress import progress_bar
from ..terminal import print_result


def clusters(
    model: ModelPath,
    table: Path | None = None,
    /,
    *,
    profile: Path | None = None,
    compare: Flag = False,
    rename: tuple[str, ...] | None = None,
    merge: tuple[str, ...] | None = None,
    edits: Path | None = None,
    output: OptionalOutput = None,
    use: Use = USUAL,
) -> None:
    """Describe, compare, rename or merge a model's clusters.

    Parameters
    ----------
    table
        The rows, for --profile, --compare and some edits: a table, a folder or a quoted glob.
    profile
        Write each cluster's medians, quartiles and shares in every column: .csv, .xlsx or .parquet.
    compare
        Print the explained variance, silhouette and stability of 2 to 12 clusters.
    rename
        Name a cluster, such as "0=Big spenders". Repeat it for more. Numbers are those before any merge.
    merge
        Make one cluster of these, such as 1,3. Repeat it for more.
    edits
        Apply the renames, merges and drawn segments that the report saved.
    output
        The model to write after a change. It may be the one that is read.
    """
    check_not_both_printed(profile, use.json)

    from ...workflow.segments import Review, changes_from

    review = Review(model, table, changes_from(edits, rename or (), merge or ()), output, profile, compare)
    with progress_bar():
        edited, comparison = review.run(use.reading, use.columns, use.jobs)
    facts = cluster_facts(edited.clustering_)
    rows = comparison and comparison.table.reset_index().to_dict("records")
    if str(profile) != "-":
        fields = [*cluster_fields(facts), *comparison_fields(rows or []), ("Profile", profile)]
        print_result(use.json, {**facts, "comparison": rows, "profile": profile, "output": output}, fields)
