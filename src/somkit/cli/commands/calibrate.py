"""somkit calibrate"""

from ..options import (
    USUAL,
    LargeTablePath,
    ModelPath,
    Output,
    Use,
)
from ..progress import progress_bar
from ..terminal import print_result


def calibrate(
    model: ModelPath,
    table: LargeTablePath,
    /,
    *,
    output: Output,
    use: Use = USUAL,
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
        before = opened(model, use.jobs)
        after = monitoring.calibrate(before, table, output=output, **use.keywords)
    was = after.som_.require_detector().unusual_under(before.som_.detector_)
    now = "now 1% of these" + ("" if was is None else f"; it was {was:.1%}")
    print_result(use.json, {"output": output, "unusual_before": was}, [("Unusual rows", now)])
