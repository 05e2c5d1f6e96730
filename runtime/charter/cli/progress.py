"""A progress bar on standard error, for a terminal only."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress


@contextmanager
def progress(description: str, total: int) -> Iterator[Callable[[], None]]:
    """Gives a function that counts one step."""
    console = Console(stderr=True)
    # What is printed meanwhile goes above the bar, unless it is meant for a file.
    shares_it = sys.stdout.isatty()
    with Progress(
        console=console, transient=True, disable=not console.is_terminal, redirect_stdout=shares_it
    ) as bar:
        task = bar.add_task(description, total=total)
        yield lambda: bar.advance(task)
