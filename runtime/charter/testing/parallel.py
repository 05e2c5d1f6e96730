"""Shares independent jobs among processes.

The processes are forked, because a compiled spec cannot be pickled and is slow to compile again.
"""

import copyreg
import gc
import multiprocessing
import os
import signal
import sys
import traceback
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import TypeVar

from charter.base.errors import CharterError
from charter.stores.protocol import ABSENT

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")

Progress = Callable[[], object]

# A script can hold ABSENT, which is known by its identity.
copyreg.pickle(type(ABSENT), lambda _: "ABSENT")


def usable_cores() -> int:
    """The cores that this process may run on. Forking is safe only on Linux, so elsewhere it is one."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1


def map_in_order(
    work: Callable[[_Job, Progress], _Result],
    jobs: Sequence[_Job],
    workers: int,
    progress: Progress = lambda: None,
) -> Generator[_Result, None, None]:
    """Gives each job's result in the order of the jobs. Closing it stops the workers.

    `work` is handed a function that calls `progress` in this process.
    """
    workers = min(workers, len(jobs))
    if workers <= 1:
        yield from (work(job, progress) for job in jobs)
        return
    context, numbered = multiprocessing.get_context("fork"), list(enumerate(jobs))
    running: dict[Connection, BaseProcess] = {}
    results: dict[int, _Result | Exception] = {}
    try:
        for first in range(workers):
            receiver, sender = context.Pipe(duplex=False)
            share = work, numbered[first::workers], sender, [*running, receiver]
            process = context.Process(target=_serve, args=share)
            process.start()
            running[receiver] = process
            sender.close()
        for number in range(len(jobs)):
            while number not in results:
                results.update(_receive(running, progress))
            if isinstance(result := results.pop(number), Exception):
                raise result
            yield result
    finally:
        for receiver, each in running.items():
            each.kill()
            each.join()
            receiver.close()


def _receive(running: dict[Connection, BaseProcess], progress: Progress) -> dict[int, _Result]:
    """Waits for word from the workers, and gives the results that came, by the numbers of their jobs."""
    ready, results = wait(list(running)), {}
    for receiver in [each for each in running if each in ready]:
        try:
            if message := receiver.recv():
                results.update(message)
            else:
                progress()
        except EOFError:
            receiver.close()
            (process := running.pop(receiver)).join()
            if process.exitcode:
                raise CharterError(f"a worker process was stopped (exit code {process.exitcode})") from None
    return results


def _serve(
    work: Callable[[_Job, Progress], object],
    jobs: Sequence[tuple[int, _Job]],
    sender: Connection,
    inherited: Sequence[Connection],
) -> None:
    """A worker's whole life. It sends None for progress, and each job's result or exception."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent takes the interrupt, and stops its workers.
    gc.freeze()  # Or the collector would touch, and so copy, every page of the parent's.
    for receiver in inherited:
        receiver.close()  # So that sending fails, and the worker ends, if the parent is killed.
    with suppress(BrokenPipeError):
        for number, job in jobs:
            try:
                result = work(job, partial(sender.send, None))
            except Exception as error:
                error.add_note(traceback.format_exc())
                result = error
            sender.send({number: result})
