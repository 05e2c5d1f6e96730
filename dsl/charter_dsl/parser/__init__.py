"""Text to syntax tree. A mistake costs its own declaration; the rest of the file is still read."""

from charter_dsl import syntax
from charter_dsl.diagnostics import Problems
from charter_dsl.parser.grammar import tokenize
from charter_dsl.parser.memory import Memory
from charter_dsl.parser.reader import MAX_BLOCK_NESTING, MAX_NESTING, MAX_SPEC_SIZE, Reader

__all__ = ["MAX_BLOCK_NESTING", "MAX_NESTING", "MAX_SPEC_SIZE", "Memory", "parse", "tokenize"]


def parse(problems: Problems, memory: Memory | None = None) -> list[syntax.Declaration]:
    return Reader(problems).declarations(memory or Memory())
