"""Options that a message advises, written so that they work as they stand."""

from collections.abc import Iterable
from itertools import groupby

from ..options import TableOptions

MOST_ROWS_LISTED = 100


def skip_rows(options: TableOptions, rows: Iterable[int] | str) -> str:
    """The option that leaves out these rows too. It replaces the one given, so it repeats that."""
    return _option("--skip-rows", options.skip_rows, rows)


def keep_rows(options: TableOptions, rows: Iterable[int] | str) -> str:
    """The option that keeps these rows too."""
    return _option("--keep-rows", options.keep_rows, rows)


def _option(name: str, given: str | None, rows: Iterable[int] | str) -> str:
    if not isinstance(rows, str):
        runs = (
            [row for _, row in run] for _, run in groupby(enumerate(rows), lambda pair: pair[1] - pair[0])
        )
        rows = ",".join(f"{run[0]}-{run[-1]}" if len(run) > 2 else ",".join(map(str, run)) for run in runs)
    return f"{name} {given},{rows}" if given else f"{name} {rows}"
