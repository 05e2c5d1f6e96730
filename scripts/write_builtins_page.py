"""Prints docs/builtins.md from the library itself: scripts/run python scripts/write_builtins_page.py"""

from charter_dsl.library import SECTIONS

INTRODUCTION = """# Built-in functions

These can be used in any expression of a [spec](language.md). `number` also takes an `int` or `money`.
Invariants have [four more](language.md#invariants): `before`, `changed`, `created` and `removed`.
"""


def page() -> str:
    lines = [INTRODUCTION]
    for title, functions in SECTIONS.items():
        lines += [f"## {title}", "", "| Function | Gives |", "|---|---|"]
        lines += [f"| `{each.signature}` | {each.sentence} |" for each in functions] + [""]
    return "\n".join(lines)


if __name__ == "__main__":
    print(page(), end="")
