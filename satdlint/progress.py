"""A progress bar for long work."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

lazy from rich.console import Console
lazy from rich.progress import MofNCompleteColumn, Progress

_DELAY_SECONDS = 1.0


@contextmanager
def show_progress(title: str, total: int | None) -> Iterator[Callable[..., None]]:
    """Yield a function that advances the bar by `step_count`, by default 1.

    The bar is drawn on a terminal only, after a delay, so that a short task never imports rich.
    """
    is_terminal = sys.stderr.isatty()
    start_time = time.monotonic()
    completed_count = 0
    advance_bar: Callable[[int], None] | None = None

    def advance_progress(step_count: int = 1) -> None:
        nonlocal completed_count, advance_bar
        completed_count += step_count
        if advance_bar is not None:
            advance_bar(step_count)
        elif is_terminal and time.monotonic() - start_time > _DELAY_SECONDS:
            columns = (*Progress.get_default_columns(), MofNCompleteColumn())
            bar = Progress(*columns, console=Console(stderr=True), transient=True)
            task = stack.enter_context(bar).add_task(title, total=total, completed=completed_count)
            advance_bar = partial(bar.advance, task)

    with ExitStack() as stack:
        yield advance_progress
