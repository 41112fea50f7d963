"""somkit report"""

from ..describing import report_fields
from ..options import (
    DEFAULT_PAGE,
    USUAL,
    LargeTablePath,
    ModelPath,
    Output,
    Page,
    Use,
)
from ..progress import progress_bar
from ..terminal import print_result


def report(
    model: ModelPath,
    table: LargeTablePath,
    /,
    *,
    output: Output,
    page: Page = DEFAULT_PAGE,
    use: Use = USUAL,
) -> None:
    """Write an interactive page about a map and a table, as one HTML file.

    Parameters
    ----------
    output
        The page to write, such as report.html.
    """
    from ...workflow.reporting import report_table

    with progress_bar():
        facts = report_table(model, table, output, page, use.reading, use.columns, use.jobs)
    print_result(use.json, facts, report_fields(facts))
