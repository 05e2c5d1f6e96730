"""What the language server offers and explains. `|` is the cursor."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from charter.authoring.lsp.completion import complete
from charter.authoring.lsp.draft import EditedSpec
from charter.authoring.lsp.meanings import meaning_at
from charter.base import bundled

SHOP = """domain shop
type Order {
  status: one of ("pending", "on hold")
  lines: list of { price: money "Per item." }
}
data orders: map of Order
session customer: optional text
define total(order: Order): money = sum(line.price for line in order.lines)
service api "The API." { http at API_URL }
tool cancel "Cancel an order." {
  input order_id: key of orders "Its id."
  input why: one of ("late", "broken")
  return orders[order_id]
}
rule known "Say who you are." { on cancel  require session.customer != none }
"""
OPENED = EditedSpec(SHOP)
assert OPENED.diagnostics
ORDER, CHOICES = {"status", "lines"}, {"pending", "on hold"}


def tool(line):
    return f'tool t "T" {{\n  input id: text\n  let order = orders[id]\n  {line}\n  handoff\n}}\nguidance "G"'


def at_cursor(text):
    return EditedSpec(SHOP + text.replace("|", ""), OPENED), len(SHOP) + text.index("|")


def offered(text):
    return {each.text for each in complete(*at_cursor(text))[1]}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (tool("require order.|"), ORDER),
        (tool("require order.st|us == 1"), ORDER),
        (tool("set order.|"), ORDER),
        (tool("if count(orders[id].|"), ORDER),
        (tool("for line in order.lines {\n add line.|"), {"price"}),
        (tool("let n = sum(line.| for line in order.lines"), {"price"}),
        (tool("let n = if order.|"), ORDER),
        (tool('send post "/x" {a: order.|'), ORDER),
        (tool('require true otherwise "It is {order.|}."'), ORDER),
        (tool('require true otherwise "It is {order.|"'), ORDER),
        (tool('require true otherwise "It is {order.|'), ORDER),
        (tool("require session.|"), {"customer"}),
        (tool('send post "/x" to |'), {"api"}),
        (tool('require order.status == "|"'), CHOICES),
        (tool('require order.status in ["pending", "on h|'), CHOICES),
        (tool('set order.status = "|'), CHOICES),
        ('tool t "T" { input s: one of ("a", "b") usually "|" }', {"a", "b"}),
        ('tool t "T" { input s: one of ("a", "b") from ["a", "|', {"a", "b"}),
        ('tool t "T" {\n input s: text from o.id for o in values(orders) shown as "{o.|', ORDER),
        ("done |", {"cancel"}),
        ('spreadsheet orders {\n  column "State" as |', ORDER),
        ("changes {\n  fill orders.lines.|", {"price"}),
        ('rule r "R" {\n  on cancel\n  needs |', {"approval", "passcode"}),
        ('passcode sms "Code?" { for session.customer }\nrule r "R" { on cancel  needs passcode |', {"sms"}),
        ('rule r "R" { on cancel  needs approval by boss }\nexample "E" {\n  approve as |', {"boss"}),
        ('passcode sms "Code?" {\n  for session.|', {"customer"}),
        (tool('send post "/x" to api refused when 402 saying "{order.|'), ORDER),
        ("refusal |", {"known"}),
        (tool("# order.|"), set()),
        (tool('return "order.|"'), set()),
        ('rule r "R" {\n  on cancel, |', {"cancel"}),
        ('rule r "R" {\n  on cancel\n  require orders[order_id].|', ORDER),
        ('confirm cancel "Cancel {orders[order_id].|}?"', ORDER),
        ("confirm |", {"cancel"}),
        ('example "E" {\n  call |\n}', {"cancel"}),
        ('example "E" {\n  call cancel(|\n}', {"order_id", "why"}),
        ('example "E" {\n  call cancel(why: "|")\n}', {"late", "broken"}),
        ('example "E" {\n  call cancel()\n  expect result.|\n}', ORDER),
        ('example "E" {\n  call cancel()\n  expect denied by |\n}', {"known"}),
        ("type A { order: key of | }", {"orders"}),
    ],
)
def test_completion_offers_just_what_fits(text, expected):
    assert offered(text) == expected


@pytest.mark.parametrize(
    ("text", "some", "never"),
    [
        (tool("require |"), {"id", "order", "orders", "total", "count", "session", "not"}, {"why", "before"}),
        ('tool t "T" {\n  input a: text\n    |\n}', {"from", "asked", "usually", "detail"}, {"days"}),
        ("language es {\n  |\n}", {"translate", "say", "accept"}, {"lapse"}),
        (tool("re|"), {"require", "return", "let"}, {"order", "tool", "days"}),
        (tool("require today > today - 3 d|"), {"days"}, {"order"}),
        ('rule r "R" {\n  on cancel\n  require |\n}', {"order_id", "why"}, {"line"}),
        ('invariant i "I" { require | }', {"before", "changed"}, {"order_id"}),
        ("type A { a: | }", {"Order", "text", "optional", "list"}, {"orders"}),
        ("ru|", {"rule", "tool"}, {"require"}),
    ],
)
def test_completion_knows_its_place(text, some, never):
    found = offered(text)
    assert some <= found and not never & found


@pytest.mark.parametrize(
    ("text", "signature", "description", "declared"),
    [
        ('tool t "T" { detail d: int "Days." input a: int usually |d }', "detail d: int", "Days.", "d: int"),
        (
            'offer can|cel "Cancel"',
            'tool cancel(order_id: key of orders, why: one of ("late", "broken"))',
            "Cancel an order.",
            'cancel "Cancel an',
        ),
        ('refusal kno|wn "No."', "rule known", "Say who you are.", 'known "Say'),
        (tool("return or|der"), "let order: Order", "", "order = orders"),
        (tool("return order|.status"), "let order: Order", "", "order = orders"),
        (tool("return order.lines[0].|price"), "price: money", "Per item.", "price: money"),
        (tool('return "It is {to|tal(order)}."'), "define total(order: Order): money", "", "total(order: O"),
        (tool("if session.cus|tomer == ("), "session customer: optional text", "", "customer: optional"),
        (tool('send post "/x" to a|pi'), "service api", "The API.", 'api "The'),
        ("type A { a: key of ord|ers }", "data orders: map of Order", "", "orders: map"),
        ("type A { a: Ord|er }", "type Order {\n  status", "", "Order {"),
        (
            'rule r "R" { on can|cel require true }',
            "tool cancel(order_id: key of",
            "Cancel an order.",
            'cancel "C',
        ),
        (
            'rule r "R" { on cancel require said(ord|er_id) }',
            "input order_id: key of",
            "Its id.",
            "order_id: key",
        ),
        ('example "E" { call cancel(w|hy: "late") }', "input why: one of", "", "why: one"),
        (
            'example "E" { call cancel() expect denied by kn|own }',
            "rule known",
            "Say who you are.",
            'known "S',
        ),
    ],
)
def test_a_name_leads_to_its_type_and_its_declaration(text, signature, description, declared):
    draft, offset = at_cursor(text)
    _, meaning = meaning_at(draft.model, offset)
    assert meaning.signature.startswith(signature)
    assert meaning.description == description
    assert draft.text.startswith(declared, meaning.declared_at.start)


def test_a_built_in_is_explained():
    draft, offset = at_cursor(tool("return low|er(id)"))
    _, meaning = meaning_at(draft.model, offset)
    assert (meaning.signature, meaning.declared_at) == ("lower(text)", None)
    assert "case" in meaning.description


BOOKSHOP = EditedSpec(bundled.domain_paths()["bookshop"].read_text())
assert not BOOKSHOP.diagnostics


@settings(max_examples=25)
@given(st.randoms(use_true_random=True))
def test_any_edit_is_answered_as_in_a_freshly_opened_file(random):
    start = random.randrange(len(BOOKSHOP.text))
    typed = random.choice(["", ".", '"', '"""', "{", "(", "\n", "#", "\nrule ", " x"])
    text = BOOKSHOP.text[:start] + typed + BOOKSHOP.text[start + random.choice([0, 1, 20, 300]) :]
    edited, fresh = EditedSpec(text, BOOKSHOP), EditedSpec(text)
    assert edited.diagnostics == fresh.diagnostics
    assert repr(edited.model.declarations) == repr(fresh.model.declarations)
    assert meaning_at(edited.model, start) == meaning_at(fresh.model, start)
    replaced, _ = complete(edited, start + len(typed))
    assert replaced.start <= replaced.end == start + len(typed)


@pytest.mark.parametrize(
    ("text", "signature"),
    [
        ("changes { fill orders.lines.pr|ice with 1 }", "price: money"),
        ('spreadsheet orders { column "Price" as lines.pr|ice }', "price: money"),
        ('spreadsheet ord|ers { tab "Orders" }', "data orders: map of Order"),
        (
            'passcode sms "C?" { for session.customer }\nrule r "R" { on all needs passcode s|ms }',
            "passcode sms",
        ),
    ],
)
def test_hover_knows_data_paths_and_passcodes(text, signature):
    draft, offset = at_cursor(text)
    assert meaning_at(draft.model, offset)[1].signature == signature
