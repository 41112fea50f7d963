"""somkit train"""

from pathlib import Path

from .. import options
from ..describing import describe_model, model_fields, report_fields
from ..options import Flag, Json, LargeTablePath, Output
from ..progress import progress_bar
from ..terminal import print_fields, print_json


def train(
    table: LargeTablePath,
    /,
    *,
    output: Output,
    tune: Flag = False,
    report: Path | None = None,
    animate: Path | None = None,
    previous: Path | None = None,
    json: Json = False,
    purpose: options.Purpose = options.NO_PURPOSE,
    page: options.Page = options.DEFAULT_PAGE,
    choice: options.ColumnChoice = options.AUTOMATIC_COLUMNS,
    settings: options.MapSettings = options.DEFAULT_MAP,
    run: options.LongRun = options.DEFAULT_RUN,
    reading: options.TableReading = options.AUTOMATIC_READING,
) -> None:
    """Train a map on a table and save it.

    Parameters
    ----------
    output
        The model file to write, such as model.som.
    tune
        Choose the size and the final radius on held-out rows.
    report
        Also write an interactive page, such as report.html.
    animate
        Also write a GIF of the net unfolding over the rows.
    previous
        An earlier model. Clusters are found as they were, and those that match keep their numbers and names.
    """
    from ...workflow.training import Training

    training = Training(
        table, output, tune, report, animate, purpose, page, choice, settings, run, reading, previous
    )
    with progress_bar():
        model, written = training.run()
    facts = {"model": str(output), **describe_model(model)}
    if json:
        print_json({**facts, "report": written} if written else facts)
    else:
        extras = [("Animation", animate), *(report_fields(written) if written else ())]
        print_fields([*model_fields(facts), ("Saved", output), *extras])
