"""A progress bar for long work."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from ..progress import reporting

if TYPE_CHECKING:
    from rich.progress import Progress


@contextmanager
def progress_bar(delay: float = 0.5) -> Iterator[None]:
    """Show the progress of the work inside, on a terminal and once it has taken `delay` seconds."""
    started = time.monotonic()
    bar: Progress | None = None

    def update(task: str, done: int, total: int) -> None:
        nonlocal bar
        if bar is None:
            if time.monotonic() - started < delay:
                return
            bar = stack.enter_context(_new_bar())
        current = bar.tasks[0]
        if task != current.description or done < current.completed:
            bar.reset(current.id, description=task, total=total)
        bar.update(current.id, completed=done, total=total)

    with ExitStack() as stack, reporting(update if sys.stderr.isatty() else None):
        yield


def _new_bar() -> Progress:
    from rich.console import Console
    from rich.progress import Progress, TextColumn

    _, *columns = Progress.get_default_columns()
    text = TextColumn("{task.description}", markup=False)
    bar = Progress(text, *columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    bar.add_task("")
    return bar
