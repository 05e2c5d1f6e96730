"""Checks `mask` declarations and `unmasked` inputs, and finds the inputs that masking would starve."""

import re

from charter_dsl import syntax as s
from charter_dsl import types as t
from charter_dsl.checker.model import Model, Symbol
from charter_dsl.masks import CARD, CARDS, CVV, CVV_FIELD, SECURITY_CODES, Mask, shortest
from charter_dsl.patterns import BadForm, Form, Run, bare

_SHORTEST = 6
_MOST_SHOWN = 4
_CARD_LENGTHS = range(14, 20)
_CARD_INPUT = re.compile(r"(^|_)(pan|cc_?(number|num|no)|card_?(number|num|no)|(credit|debit)_?card)$|^card$")
_CODE_IN_WORDS = re.compile(r"\bcv[vc]|security.?code|card.?(code|verification)", re.IGNORECASE)


def check_masks(model: Model) -> None:
    model.masks |= {CARD: CARDS, CVV: SECURITY_CODES}
    for line in model.all(s.Mask):
        _declare(model, line)
    for tool in model.all(s.Tool):
        for field in tool.fields:
            if unmasked := field.line(s.Unmasked):
                _check_unmasked(model, tool, field, unmasked)
            else:
                _warn_if_starved(model, field)
    for written in model.nodes() if CARD in model.masks else ():
        for form in written.forms if isinstance(written, s.PatternType) else ():
            if _fits_any_card(form.value):
                message = "a card number that is typed like this would be taken for an id, and not masked"
                model.problems.warn(form.span, message, 'begin with its fixed digits, as in "94{14 digits}"')


def _declare(model: Model, line: s.Mask) -> None:
    error, name = model.problems.error, line.name.text
    if name == CARD and line.forms:
        error(line.name.span, "card numbers are masked already", "give this pattern another name")
    elif name == CVV and line.forms:
        error(line.name.span, "security codes are masked already", "give this pattern another name")
    elif name in (CARD, CVV):
        model.masks.pop(name, None)
        model.masks.pop(CVV, None)
    elif not line.forms:
        error(line.name.span, "only `card` and `cvv` are masked without being asked for", "remove this line")
    else:
        forms = tuple(filter(None, (_form(model, each) for each in line.forms)))
        model.masks[name] = Mask(name, forms, _shown(model, line, forms))


def _form(model: Model, written: s.Text) -> Form | None:
    try:
        form = Form.read(written.value)
    except BadForm as bad:
        model.problems.error(written.span, *bad.args)
        return None
    if not any("0" in part.alphabet for part in form.parts if isinstance(part, Run)):
        model.problems.error(written.span, "this would mask ordinary words", "a masked pattern needs digits")
    elif shortest(form) < _SHORTEST:
        fix = f"a masked pattern has at least {_SHORTEST} letters and digits; give each part a count"
        model.problems.error(written.span, "this would mask ordinary numbers", fix)
    return form


def _shown(model: Model, line: s.Mask, forms: tuple[Form, ...]) -> int:
    if not isinstance(line.shown, s.Constant):
        return 0
    most = min([_MOST_SHOWN, *(shortest(form) // 2 for form in forms)])
    if isinstance(line.shown.value, int) and 1 <= line.shown.value <= most:
        return line.shown.value
    model.problems.error(line.shown.span, f"a stand-in for this can show from 1 to {most} characters")
    return 0


def _check_unmasked(model: Model, tool: s.Tool, field: s.Input, line: s.Unmasked) -> None:
    error, name, symbol = model.problems.error, line.mask.text, model.symbols[field.name]
    if name not in model.masks:
        fix = "remove this, or `mask card never`" if name == CARD else ""
        fix = "remove this, or the `never` line for `card` or `cvv`" if name == CVV else fix
        model.problems.unknown(line.mask.span, name, f"there is no mask `{name}`", model.masks, fix)
    if isinstance(field, s.Detail):
        error(line.span, "a detail never reaches the tool", "make it an `input`")
    elif symbol.type != t.UNKNOWN and not t.holds(symbol.type, t.TEXT):
        fix = "declare it `text`; the mask checks it, and gives it one spelling"
        error(field.type.span, f"`{symbol.type}` cannot hold a masked value", fix)
    for other in field.guide:
        if isinstance(other, s.Options | s.Usual | s.Computed):
            error(other.span, "only the customer can give a masked value", "remove this line")
    for node in tool.walk():
        if isinstance(node, s.Request) and (use := _use_of(model, symbol, node.target)):
            error(use.span, "an address ends up in the logs of every proxy on the way", "send it in the body")
        elif isinstance(node, s.Set | s.Add) and model.symbols.get(node.value) is symbol:
            named = (model.symbols.get(each) for each in node.target.walk() if isinstance(each, s.Expression))
            if (place := next(filter(None, named), None)) and place.kind == "variable":
                message = "the session is kept in the trace, so it cannot hold a masked value"
                error(node.value.span, message, "keep the key of the record that it finds instead")


def _use_of(model: Model, symbol: Symbol, within: s.Node) -> s.Node | None:
    names = (node for node in within.walk() if isinstance(node, s.Name))
    return next((node for node in names if model.symbols.get(node) is symbol), None)


def _warn_if_starved(model: Model, field: s.Input) -> None:
    type, name = t.required(model.symbols[field.name].type), field.name.text
    others = {n: mask for n, mask in model.masks.items() if n != CVV}
    if CVV in model.masks and _holds_a_code(name, type, field.description.value if field.description else ""):
        masks = [CVV]
    elif isinstance(type, t.Pattern):
        whole = (0, len(type.sample))
        masks = [n for n, mask in others.items() if whole in [at[:2] for at in mask.find(type.sample)]]
    elif type == t.TEXT and not field.line(s.Options):
        masks = [n for n in others if (_CARD_INPUT.search(name) if n == CARD else name.startswith(n))]
    else:
        masks = []
    for mask in masks[:1]:
        fix = f"if the tool needs the value itself, write `input {name}: text unmasked {mask}`"
        model.problems.warn(field.name.span, f"`{name}` gets only a stand-in for a masked {mask}", fix)


def _holds_a_code(name: str, type: t.Type, description: str) -> bool:
    type = t.required(type)
    if isinstance(type, t.Record):
        return any(_holds_a_code(n, each.type, each.description) for n, each in type.fields.items())
    if isinstance(type, t.ListOf | t.MapOf):
        return _holds_a_code(name, type.item, description)
    fits = shortest(type.forms[0]) <= 4 if isinstance(type, t.Pattern) else type in (t.TEXT, t.INT, t.NUMBER)
    words = f"{name} {description}" if name.endswith(("code", "digits", "pin")) else name
    return fits and bool(CVV_FIELD.fullmatch(name) or _CODE_IN_WORDS.search(words))


def _fits_any_card(written: str) -> bool:
    try:
        form = Form.read(written)
    except BadForm:
        return False
    has_fixed_part = any(bare(part) for part in form.parts if isinstance(part, str))
    return not has_fixed_part and any(form.canonical("4" * length) for length in _CARD_LENGTHS)
