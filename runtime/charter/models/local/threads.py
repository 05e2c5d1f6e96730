"""Uses only as many threads as other processes leave cores for.

Threads meet hundreds of times in a pass. When one has to queue for a core, all the others wait for it, and
two threads end up slower than one. A count given in `OMP_NUM_THREADS` is left as it is.
"""

import os
import time
from functools import cache

import psutil
import torch

_SECONDS_BETWEEN_LOOKS = 0.3


class ThreadShare:
    def __init__(self) -> None:
        self._most = _most_threads()
        self._when, self._usable = time.monotonic(), _usable_seconds()

    def adjust(self) -> None:
        """Set the thread count of the calling thread from the load since the last look."""
        now = time.monotonic()
        if now - self._when < _SECONDS_BETWEEN_LOOKS or "OMP_NUM_THREADS" in os.environ:
            return
        usable = _usable_seconds()
        cores = (usable - self._usable) / (now - self._when)
        self._when, self._usable = now, usable
        threads = max(1, min(self._most, round(cores)))
        if threads != torch.get_num_threads():
            torch.set_num_threads(threads)


@cache
def _most_threads() -> int:
    """torch's own choice, from before any adjustment."""
    return torch.get_num_threads()


def _usable_seconds() -> float:
    """Processor time so far that went to this process or to nobody."""
    return time.process_time() + psutil.cpu_times().idle
