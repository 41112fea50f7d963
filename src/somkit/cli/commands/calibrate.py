"""somkit calibrate"""

from ..options import (
    AUTOMATIC_READING,
    FeatureColumns,
    Jobs,
    Json,
    LargeTablePath,
    ModelPath,
    Output,
    TableReading,
)
from ..progress import progress_bar
from ..terminal import print_fields, print_json


def calibrate(
    model: ModelPath,
    table: LargeTablePath,
    /,
    *,
    output: Output,
    columns: FeatureColumns = None,
    jobs: Jobs = None,
    json: Json = False,
    reading: TableReading = AUTOMATIC_READING,
) -> None:
    """Set a model's alarm line on a second normal run, so that 1% of its rows are unusual.

    Parameters
    ----------
    table
        Normal rows that the model was not trained on.
    output
        The model to write. It may be the model's own file.
    """
    from ...workflow import monitoring
    from ...workflow.reading import opened

    with progress_bar():
        before = opened(model, jobs)
        after = monitoring.calibrate(before, table, output=output, columns=columns, **vars(reading))
    old, new = before.som_.detector_, after.som_.require_detector()
    # A detector that was learned anew measures other distances.
    was = float((new.normal > old.limit).mean()) if old and old.of_rows is new.of_rows else None
    if json:
        return print_json({"output": str(output), "unusual_before": was})
    earlier = "" if was is None else f"; it was {was:.1%}"
    return print_fields([("Unusual rows", f"now 1% of these{earlier}"), ("Saved", output)])
