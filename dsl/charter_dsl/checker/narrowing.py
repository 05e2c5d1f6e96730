"""Which optionals a condition shows to be set."""

from charter_dsl import syntax as s
from charter_dsl import types as t
from charter_dsl.checker.model import Model


def path_of(model: Model, expression: s.Expression) -> str | None:
    """A spelling of a place that is the same in every rule and tool, whatever `let` names they use."""
    if symbol := model.symbols.get(expression):
        if symbol.kind == "let" and symbol.value and not isinstance(symbol.type, t.Optional):
            return path_of(model, symbol.value) or f"<{id(symbol)}>"
        if symbol.parameters:
            return None
        return (
            f"<{symbol.kind} {symbol.name}>"
            if symbol.kind in ("input", "variable", "data")
            else f"<{id(symbol)}>"
        )
    match expression:
        case s.Text(value=value) | s.Constant(value=value):
            return repr(value)
        case s.Member(target=target, name=name):
            owner = path_of(model, target)
            return owner and f"{owner}.{name.text};"
        case s.Lookup(target=target, key=key):
            owner, entry = path_of(model, target), path_of(model, key)
            return owner and entry and f"{owner}[{entry}]"
        case s.Call(function=s.Name(text="before"), arguments=[argument]):
            current = path_of(model, argument)
            return current and f"before({current})"
    return None


def facts_if(model: Model, condition: s.Expression, outcome: bool) -> frozenset[str]:
    match condition:
        case s.Not(operand=operand):
            return facts_if(model, operand, not outcome)
        case s.And(operands=operands) | s.Or(operands=operands):
            facts = [facts_if(model, operand, outcome) for operand in operands]
            all_hold = isinstance(condition, s.And) == outcome
            return frozenset.union(*facts) if all_hold else frozenset.intersection(*facts)
        case s.Binary(left=left, operator="==" | "!=" as operator, right=right):
            equal = (operator == "==") == outcome
            for side, other in (left, right), (right, left):
                other_type = model.types[other]
                shown = not isinstance(other_type, t.Optional) if equal else other_type == t.NONE
                if shown and isinstance(model.types[side], t.Optional):
                    return _paths(model, side)
    return frozenset()


def facts_after_setting(
    model: Model, facts: frozenset[str], target: s.Expression, value: t.Type
) -> frozenset[str]:
    path = path_of(model, target)
    if isinstance(value, t.Optional) or t.is_container(value):
        # Another name may stand for the same record, so the field is forgotten wherever it occurs.
        mark = (
            f".{target.name.text};" if isinstance(target, s.Member) and target not in model.symbols else path
        )
        facts = frozenset(fact for fact in facts if mark and mark not in fact)
    return facts | {path} if path and not isinstance(value, t.Optional) else facts


def _paths(model: Model, expression: s.Expression) -> frozenset[str]:
    symbol = model.symbols.get(expression)
    origin = path_of(model, symbol.value) if symbol and symbol.kind == "let" and symbol.value else None
    return frozenset(filter(None, [path_of(model, expression), origin]))
