"""somkit report"""

from ..describing import report_fields
from ..options import (
    AUTOMATIC_READING,
    DEFAULT_PAGE,
    FeatureColumns,
    Jobs,
    Json,
    LargeTablePath,
    ModelPath,
    Output,
    Page,
    TableReading,
)
from ..progress import progress_bar
from ..terminal import print_fields, print_json


def report(
    model: ModelPath,
    table: LargeTablePath,
    /,
    *,
    output: Output,
    columns: FeatureColumns = None,
    jobs: Jobs = None,
    json: Json = False,
    page: Page = DEFAULT_PAGE,
    reading: TableReading = AUTOMATIC_READING,
) -> None:
    """Write an interactive page about a map and a table, as one HTML file.

    Parameters
    ----------
    output
        The page to write, such as report.html.
    """
    from ...workflow.reporting import report_table

    with progress_bar():
        facts = report_table(model, table, output, page, reading, columns or (), jobs)
    if json:
        print_json(facts)
    else:
        print_fields(report_fields(facts))
