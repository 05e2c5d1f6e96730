"""Finds where leaving an input out would get round a rule, or erase a stored value."""

from collections.abc import Iterator

from charter_dsl import syntax as s
from charter_dsl import types as t
from charter_dsl.checker.model import Model, Omission
from charter_dsl.checker.origins import Origins
from charter_dsl.checker.reads import guarded_statements


def find_omissions(model: Model, rule: s.Rule) -> None:
    """The tool or its service may fall back on a forbidden value, so such a test goes against the call."""
    tools = [tool for tool in model.all(s.Tool) if tool.name.text in model.covered[rule]]
    defaults = [{field.name.text for field in tool.inputs if _has_default(field)} for tool in tools]
    always_set = set.intersection(*defaults) if defaults else set()
    with_fallback = {
        _input_behind(model, node.operands[0])
        for tool in tools
        for node in tool.walk()
        if isinstance(node, s.Or)
    }
    for node in rule.walk():
        if isinstance(node, s.Require):
            condition, found = node.condition, list(_tests(model, node.condition, helps=True))
        elif isinstance(node, s.Branch):
            requires = [each.condition for each in node.walk() if isinstance(each, s.Require)]
            forbids = any(isinstance(each, s.Constant) for each in requires)
            condition = node.condition
            found = [
                (test, omission)
                for test, omission in _tests(model, condition, helps=False)
                if forbids or (requires and _input_behind(model, omission.value) in with_fallback)
            ]
        else:
            continue
        for test, omission in found:
            if _input_behind(model, omission.value) in always_set:
                continue
            model.omissions[test] = omission
            name = model.problems.source.quote(omission.value.span)
            if not any(model.problems.source.quote(each.span) == name for each in _tested(model, condition)):
                allow = f"{name} != none and" if omission.outcome else f"{name} == none or"
                model.problems.warn(
                    test.span,
                    f"a call that leaves `{name}` out counts as giving what this rules out",
                    f"to let it pass, write `({allow} ...)`; to refuse it, `require {name} != none` first",
                )
    _find_skipped_needs(model, rule, always_set)


def _find_skipped_needs(model: Model, rule: s.Rule, always_set: set[str]) -> None:
    tests: dict[s.Expression, Omission] = {}
    for needs, guards in guarded_statements(rule.body, []):
        if not isinstance(needs, s.Needs):
            continue
        found = [each for test, reaches in guards for each in _tests(model, test, helps=not reaches)]
        model.safeguarded[needs] = {
            test: each for test, each in found if _input_behind(model, each.value) not in always_set
        }
        tests |= model.safeguarded[needs]
    for test, omission in tests.items():
        if test not in model.omissions:
            name = model.problems.source.quote(omission.value.span)
            allow = f"{name} != none and" if omission.outcome else f"{name} == none or"
            message = f"a call that leaves `{name}` out needs what any value of it would need"
            model.problems.warn(test.span, message, f"to let it pass, write `({allow} ...)`")


def find_kept_values(model: Model, origins: Origins) -> None:
    """`set place = input` and `with {field: input}` change nothing if the input is left out."""
    for tool in model.all(s.Tool):
        defaulted = {field.name.text for field in tool.inputs if _has_default(field)}
        for line, place in _overwrites(model, tool):
            name = _left_out(model, origins, line.value)
            if name and name not in defaulted:
                model.keeping.add(line)
                value = model.problems.source.quote(line.value.span)
                model.problems.warn(
                    line.value.span,
                    f"a call that leaves `{name}` out keeps `{place}` as it is",
                    f"to say so, write `{value} or {place}`; to erase it, `{value} or none`",
                )


def _overwrites(model: Model, tool: s.Tool) -> Iterator[tuple[s.Set | s.Entry, str]]:
    """Each line or field that replaces a value, with the place of that value."""
    quote = model.problems.source.quote
    for node in tool.walk():
        if isinstance(node, s.Set) and node.operator == "=":
            root = s.root_of(node.target)
            symbol = model.symbols.get(root)
            if symbol and (symbol.kind == "data" or root is not node.target):
                yield node, quote(node.target.span)
        elif isinstance(node, s.Amended) and isinstance(record := model.types[node.target], t.Record):
            for entry in node.changes.entries:
                if entry.name.text in record.fields:
                    yield entry, f"{quote(node.target.span)}.{entry.name.text}"


def _left_out(model: Model, origins: Origins, value: s.Expression) -> str | None:
    """The input, if the only way for the value to be none is that this was not given."""
    symbol = model.symbols.get(value)
    if value not in model.untested:
        return None
    if symbol and symbol.kind == "let" and symbol.value:
        return None if origins.changes(symbol) else _left_out(model, origins, symbol.value)
    if isinstance(value, s.Or):
        names = [_left_out(model, origins, each) for each in value.operands]
        return names[0] if all(names) else None
    return _input_behind(model, value)


def _tests(model: Model, condition: s.Expression, *, helps: bool) -> Iterator[tuple[s.Expression, Omission]]:
    """The tests that an omitted input would turn in the call's favour. `helps` is the outcome that is."""
    waiting, visited = [(condition, helps)], set[tuple[s.Expression, bool]]()
    while waiting:
        node, helps = step = waiting.pop()
        if step in visited:
            continue
        visited.add(step)
        symbol, suspects = model.symbols.get(node), list[s.Expression]()
        match node:
            case s.Name() if symbol and symbol.kind == "let" and symbol.value:
                waiting.append((symbol.value, helps))
            case s.Not(operand=operand):
                waiting.append((operand, not helps))
            case s.And(operands=operands) | s.Or(operands=operands) | s.Items(items=operands):
                waiting += [(each, helps) for each in operands]
            case s.Conditional(then=then, otherwise=otherwise):
                waiting += [(then, helps), (otherwise, helps)]
            case s.Comprehension(element=element):
                waiting.append((element, helps))
            case s.Call(arguments=arguments) if symbol and symbol.value:
                handled = {model.symbols.get(each) for each in _tested(model, symbol.value)}
                pairs = zip(symbol.parameters, arguments, strict=True)
                suspects = [argument for parameter, argument in pairs if parameter not in handled]
            case s.Call(function=s.Name(text="any" | "all"), arguments=[argument]):
                waiting.append((argument, helps))
            case s.Binary(left=left, operator=operator, right=right) if operator in _MISSES[helps]:
                suspects = [] if t.NONE in (model.types[left], model.types[right]) else [left, right]
        for value in suspects:
            if value in model.untested and _input_behind(model, value):
                yield node, Omission(value, not helps)


_MISSES = {True: ("!=", "not in"), False: ("==", "in")}
"""By the outcome that none gives them."""


def _tested(model: Model, root: s.Expression) -> Iterator[s.Expression]:
    """The values for whose being none the author has provided."""
    for node in root.walk():
        if isinstance(node, s.Binary) and t.NONE in (model.types[node.left], model.types[node.right]):
            yield from (node.left, node.right)
        elif isinstance(node, s.Or):
            yield node.operands[0]


def _input_behind(model: Model, value: s.Expression) -> str | None:
    while (symbol := model.symbols.get(s.root_of(value))) and symbol.kind in ("let", "loop") and symbol.value:
        value = symbol.value
    return symbol.name if symbol and symbol.kind == "input" else None


def _has_default(field: s.Input) -> bool:
    default = field.default
    return default is not None and not (isinstance(default, s.Constant) and default.value is None)
