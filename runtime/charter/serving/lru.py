"""What a worker keeps in memory about its latest conversations."""

from collections import OrderedDict
from typing import TypeVar

_T = TypeVar("_T")


class LruCache(OrderedDict[str, _T]):
    """Past `size` entries, it drops the one that was stored longest ago. Storing one again renews it."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self._size = size

    def __setitem__(self, key: str, value: _T) -> None:
        super().__setitem__(key, value)
        self.move_to_end(key)
        if len(self) > self._size:
            self.popitem(last=False)
