"""The Python module that a spec becomes.

Its source holds only operators and names made up here. Every text, number, field name and helper
is passed in as a global, so nothing that a user wrote is ever parsed as Python.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from traceback import walk_tb
from typing import Any

from charter_dsl.diagnostics import Source, Span
from charter_dsl.values import Fault


class Program:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._lines: list[tuple[str, Span]] = []
        self._globals: dict[str, Any] = {"__builtins__": {}}
        self._names: dict[object, str] = {}
        self._numbers = count()
        self._depth = 0

    def constant(self, value: object) -> str:
        name = self.fresh("k")
        self._globals[name] = value
        return name

    def fresh(self, prefix: str) -> str:
        return f"{prefix}{next(self._numbers)}"

    def name_for(self, thing: object) -> str:
        if thing not in self._names:
            self._names[thing] = self.fresh("v")
        return self._names[thing]

    def line(self, code: str, origin: Span) -> None:
        self._lines.append((" " * self._depth + code, origin))

    @contextmanager
    def block(self, header: str, origin: Span) -> Iterator[None]:
        self.line(f"{header}:", origin)
        self._depth += 1
        self.line("pass", origin)
        yield
        self._depth -= 1

    def load(self, name: str) -> Callable[..., Any]:
        """Compile the lines written since the last load, and return the function called `name`."""
        code = compile("\n".join(text for text, _ in self._lines), name, "exec")
        self._globals.setdefault("origins", {})[name] = [origin for _, origin in self._lines]
        self._lines = []
        exec(code, self._globals)
        function: Callable[..., Any] = self._globals[name]
        return function

    def describe_fault(self, fault: BaseException) -> str:
        if isinstance(fault, KeyError):
            reason = f'there is no entry "{fault.args[0]}"'
        elif isinstance(fault, ArithmeticError):
            reason = "a division by zero, or a number or date out of range"
        else:
            reason = str(fault) if isinstance(fault, Fault) else "a position is outside its list"
        places = [
            self._source.place(self._globals["origins"][frame.f_code.co_filename][line - 1])
            for frame, line in walk_tb(fault.__traceback__)
            if frame.f_globals is self._globals
        ]
        return f"{places[-1]}: {reason}" if places else reason
